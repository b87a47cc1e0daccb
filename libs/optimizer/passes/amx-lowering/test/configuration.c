/* A file of its own, so that the tile registers must be shared between objects. */
#include "kernels.h"
#include <immintrin.h>

void register_configure(const struct config *config) { _tile_loadconfig(config); }
void register_read_config(struct config *config) { _tile_storeconfig(config); }
void register_release(void) { _tile_release(); }
