"""The transformer and its optimisers as a textbook gives them, in float64, differentiated by autograd."""

import autograd.numpy as np


def tensor_shapes(config):
    width = config.width
    shapes = {
        "input": (config.symbols or config.inputs, width),
        "input_bias": (1 if config.inputs else 0, width),
        "positions": (config.context if config.learned_positions else 0, width),
        "output": (width, config.outputs),
        "output_bias": (1, config.outputs),
        "linear_path": (config.inputs if config.linear_path else 0, config.outputs),
    }
    for block in range(config.blocks):
        shapes[f"block{block}.query_key_value"] = (width, 3 * width)
        shapes[f"block{block}.attention_out"] = (width, width)
        shapes[f"block{block}.expand"] = (width, config.hidden)
        shapes[f"block{block}.contract"] = (config.hidden, width)
    return {name: shape for name, shape in shapes.items() if shape[0]}


def named_tensors(config, flat):
    tensors, first = {}, 0
    for name, (rows, columns) in tensor_shapes(config).items():
        tensors[name] = np.array(flat[first : first + rows * columns], dtype=float).reshape(rows, columns)
        first += rows * columns
    assert first == len(flat)
    return tensors


def scramble(bits):
    for shift, factor in (16, 0x85EBCA6B), (13, 0xC2B2AE35):
        bits = (bits % 2**32 ^ bits % 2**32 >> shift) * factor % 2**32
    return bits ^ bits >> 16


def gram_choices(config, tokens):
    """[sequence][position][lane][row]: how many of a position's grams add that row to that lane of the stream."""
    lanes = min(config.grams, config.width // 32)
    choices = np.zeros((*tokens.shape, lanes, config.gram_rows))
    for sequence, position in np.ndindex(tokens.shape):
        for number, length in enumerate([2, 3, 4, 5, 7][: config.grams]):
            backwards = tokens[sequence, position::-1][:length].tolist()
            if 0 in backwards or len(backwards) == length:
                hashed = 0
                for token in backwards[: [*backwards, 0].index(0) + 1]:
                    hashed = scramble(hashed + token + 1)
                choices[sequence, position, number % lanes, scramble(hashed + number) % config.gram_rows] += 1
    return choices


def gram_embeddings(config, table, tokens):
    lanes = np.reshape(np.einsum("splr,rw->splw", gram_choices(config, tokens), table), (*tokens.shape, -1))
    return lanes @ np.eye(lanes.shape[-1], config.width)


def norm(x):
    return x / np.sqrt(np.mean(x**2, axis=-1, keepdims=True) + 1e-5)


def log_softmax(x):
    shifted = x - np.max(x, axis=-1, keepdims=True)
    return shifted - np.log(np.sum(np.exp(shifted), axis=-1, keepdims=True))


def rotate(x):
    length, pairs = x.shape[1], x.shape[3] // 2
    angle = np.arange(length)[:, None, None] * 1000.0 ** (-np.arange(pairs) / pairs)
    a, b = x[..., :pairs], x[..., pairs:]
    return np.concatenate([a * np.cos(angle) - b * np.sin(angle), b * np.cos(angle) + a * np.sin(angle)], axis=-1)


def attention(config, query_key_value):
    sequences, length, _ = query_key_value.shape
    split = np.reshape(query_key_value, (sequences, length, 3, config.heads, -1))
    query, key, value = split[:, :, 0], split[:, :, 1], split[:, :, 2]
    if config.rotary_positions:
        query, key = rotate(query), rotate(key)
    scores = np.einsum("sqhd,skhd->shqk", query, key) / np.sqrt(query.shape[-1])
    shares = np.exp(log_softmax(scores - 1e30 * np.triu(np.ones((length, length)), 1)))
    return np.reshape(np.einsum("shqk,skhd->sqhd", shares, value), (sequences, length, -1))


def forward(config, weights, inputs):
    x = weights["input"][inputs] if config.symbols else inputs @ weights["input"] + weights["input_bias"]
    if config.gram_rows:
        x = x + gram_embeddings(config, weights["grams"], inputs)
    if config.learned_positions:
        x = x + weights["positions"][: inputs.shape[1]]
    for block in (f"block{number}." for number in range(config.blocks)):
        x = x + attention(config, norm(x) @ weights[block + "query_key_value"]) @ weights[block + "attention_out"]
        x = x + np.maximum(norm(x) @ weights[block + "expand"], 0) ** 2 @ weights[block + "contract"]
    outputs = norm(x) @ weights["output"] + weights["output_bias"]
    return outputs + inputs @ weights["linear_path"] if config.linear_path else outputs


def text_loss(weights, config, tokens):
    logs = log_softmax(forward(config, weights, tokens[:, :-1]))
    return -np.mean(np.sum(logs * np.eye(config.outputs)[tokens[:, 1:]], axis=-1))


def running_mean(state, name, value, keep, step):
    state[name] = keep * state.get(name, 0) + (1 - keep) * value
    return state[name] / (1 - keep**step)


def adamw(state, gradient, step):
    mean = running_mean(state, "mean", gradient, 0.9, step)
    return mean / np.sqrt(running_mean(state, "square", gradient**2, 0.99, step) + 1e-16)


def muon(state, gradient, _step):
    state["momentum"] = 0.95 * state.get("momentum", 0) + gradient
    x = gradient + 0.95 * state["momentum"]
    left, singular, right = np.linalg.svd(x / np.linalg.norm(x), full_matrices=False)
    for _ in range(5):
        singular = 3.4445 * singular - 4.7750 * singular**3 + 2.0315 * singular**5
    return 0.2 * np.sqrt(max(x.shape)) * (left * singular) @ right


def adafactor(state, gradient, step):
    rows = running_mean(state, "rows", np.mean(gradient**2, axis=1), 0.99, step) + 1e-16
    columns = running_mean(state, "columns", np.mean(gradient**2, axis=0), 0.99, step) + 1e-16
    change = gradient / np.sqrt(np.outer(rows, columns) / np.mean(rows))
    return 0.2 * change / max(1, np.sqrt(np.mean(change**2)))


class Optimizer:
    def __init__(self, config):
        self.config, self.steps = config, 0
        self.states = {name: {} for name in tensor_shapes(config)}

    def update(self, weights, gradients, rate):
        self.steps += 1
        clip = max(1, np.sqrt(sum(np.sum(gradient**2) for gradient in gradients.values())))
        block_rule = {"adamw": adamw, "muon": muon, "adafactor": adafactor}[self.config.method]
        for name, gradient in gradients.items():
            rule, decay = (block_rule, self.config.weight_decay) if name.startswith("block") else (adamw, 0)
            change = rule(self.states[name], gradient / clip, self.steps)
            weights[name] = (1 - rate * decay) * weights[name] - rate * change
