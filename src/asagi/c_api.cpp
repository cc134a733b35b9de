#include <asagi.h>

asagi_grid* asagi_grid_create(asagi_type type) { return asagi_grid::create(type); }
asagi_grid* asagi_grid_create_array(asagi_type type) { return asagi_grid::createArray(type); }
asagi_grid* asagi_grid_create_struct(unsigned int count, unsigned int blockLength[], unsigned long displacements[],
                                     asagi_type types[]) {
  return asagi_grid::createStruct(count, blockLength, displacements, types);
}
void asagi_grid_set_threads(asagi_grid* handle, unsigned int threads) { handle->setThreads(threads); }
void asagi_grid_set_param(asagi_grid* handle, const char* name, const char* value, unsigned int level) {
  handle->setParam(name, value, level);
}
asagi_error asagi_grid_open(asagi_grid* handle, const char* filename, unsigned int level) {
  return handle->open(filename, level);
}
unsigned int asagi_grid_dimensions(asagi_grid* handle) { return handle->getDimensions(); }
double asagi_grid_min(asagi_grid* handle, unsigned int n) { return handle->getMin(n); }
double asagi_grid_max(asagi_grid* handle, unsigned int n) { return handle->getMax(n); }
double asagi_grid_delta(asagi_grid* handle, unsigned int n, unsigned int level) { return handle->getDelta(n, level); }
unsigned int asagi_grid_var_size(asagi_grid* handle) { return handle->getVarSize(); }
unsigned char asagi_grid_get_byte(asagi_grid* handle, const double* pos, unsigned int level) {
  return handle->getByte(pos, level);
}
int asagi_grid_get_int(asagi_grid* handle, const double* pos, unsigned int level) { return handle->getInt(pos, level); }
long asagi_grid_get_long(asagi_grid* handle, const double* pos, unsigned int level) {
  return handle->getLong(pos, level);
}
float asagi_grid_get_float(asagi_grid* handle, const double* pos, unsigned int level) {
  return handle->getFloat(pos, level);
}
double asagi_grid_get_double(asagi_grid* handle, const double* pos, unsigned int level) {
  return handle->getDouble(pos, level);
}
void asagi_grid_get_buf(asagi_grid* handle, void* buf, const double* pos, unsigned int level) {
  handle->getBuf(buf, pos, level);
}
void asagi_grid_close(asagi_grid* handle) { asagi_grid::close(handle); }
