dependencies:
  # Earlier ones can hang at boot with PSRAM, and on entering deep sleep.
  idf: ">=5.5.5,<5.6"
  # Exact, because lorawan.cpp uses protected members and nodes keep this release's session layout in flash.
  jgromes/radiolib: "==7.7.1"
