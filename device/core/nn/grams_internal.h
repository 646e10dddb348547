/* Hashed n-gram embeddings: the last few tokens choose rows of a table, which are added to a position's input. */
#ifndef QAPLA_NN_GRAMS_INTERNAL_H
#define QAPLA_NN_GRAMS_INTERNAL_H

#include "nn/model_internal.h"

/* The table follows the tensors among the weights. */
size_t qapla_grams_weights(const qapla_model_config *config);
void qapla_grams_reset(qapla_model *model);

/* Adds each position's rows to the stream. */
void qapla_grams_forward(const qapla_pass *pass);
/* Keeps the stream's gradient after a backward pass. It is that of every row that a position chose. */
void qapla_grams_keep_gradient(const qapla_pass *pass, size_t first_sequence);
/* Plain descent on the rows that the batch chose, and decay of one slice of the table. */
void qapla_grams_update(qapla_model *model, const qapla_batch *batch, float learning_rate);

#endif
