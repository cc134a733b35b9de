/* The interface of ASAGI, served by gridcache. For C99 and C++11; docs/from-asagi.md says where results differ.
 *
 * Lookups and the getters are thread-safe and not collective. Other calls are for one thread at a time, and are
 * collective only where they say so. Define ASAGI_NOMPI to hide everything that concerns MPI. */
#ifndef ASAGI_H
#define ASAGI_H

#ifndef ASAGI_NOMPI
#include <mpi.h>
#endif

#define ASAGI_API __attribute__((visibility("default")))

/* NOLINTBEGIN(modernize-*): this header is older C++, and C */
#ifdef __cplusplus

namespace gridcache {
struct PointFunctions;
}

namespace asagi {

class ASAGI_API Grid {
public:
  enum Type { BYTE, INT, LONG, FLOAT, DOUBLE };

  enum Error {
    SUCCESS = 0,
    MPI_ERROR,
    THREAD_ERROR,
    NUMA_ERROR,
    UNKNOWN_PARAM,
    INVALID_VALUE,
    NOT_INITIALIZED,
    ALREADY_INITIALIZED,
    NOT_OPEN,
    VAR_NOT_FOUND,
    WRONG_SIZE,
    UNSUPPORTED_DIMENSIONS,
    INVALID_VAR_SIZE
  };

  /// A cell is one number, converted to `type`.
  static Grid* create(Type type = FLOAT);
  /// A cell is an array of `type`, one for each member of the file's cell.
  static Grid* createArray(Type type = FLOAT);
  /// A cell is a struct, laid out as in the file.
  static Grid* createStruct(unsigned int count, unsigned int blockLength[], unsigned long displacements[],
                            Type types[]);

  /// Collective over the communicator of `setComm`.
  virtual ~Grid() {}
  static void close(Grid* grid) { delete grid; }

#ifndef ASAGI_NOMPI
  /// Collective. Without it the grid is local to this process.
  Error setComm(MPI_Comm comm = MPI_COMM_WORLD);

  /// Collective. A service thread starts by itself where one is needed; this only binds it. A negative `cpu` counts
  /// from the last that this rank may run on, and one that does not exist leaves it unbound.
  static Error startCommThread(int cpu = -1, MPI_Comm comm = MPI_COMM_WORLD);
  static void stopCommThread();
  /// Collective. This rank's number among those on its node.
  static int nodeLocalRank(MPI_Comm comm = MPI_COMM_WORLD);
#endif

  /// From now on, this many threads make each call of `open` together.
  virtual Error setThreads(unsigned int threads) = 0;
  virtual void setParam(const char* name, const char* value, unsigned int level = 0) = 0;
  /// Collective over the communicator and the threads. All get the same code, and the cause goes to standard error.
  virtual Error open(const char* filename, unsigned int level = 0) = 0;

  virtual unsigned int getDimensions() const = 0;
  virtual double getMin(unsigned int n) const = 0;
  virtual double getMax(unsigned int n) const = 0;
  virtual double getDelta(unsigned int n, unsigned int level = 0) const = 0;
  virtual unsigned int getVarSize() const = 0;

  /// The nearest cell, or its first element. If a lookup fails, a message is printed and the job ends.
  unsigned char getByte(const double* pos, unsigned int level = 0) {
    return static_cast<unsigned char>(getLong(pos, level));
  }
  int getInt(const double* pos, unsigned int level = 0) { return static_cast<int>(getLong(pos, level)); }
  virtual long getLong(const double* pos, unsigned int level = 0) = 0;
  float getFloat(const double* pos, unsigned int level = 0) {
    return static_cast<float>(level == 0 && floatShortcut_ ? floatShortcut_(*functions_, pos)
                                                           : convertFirst(pos, level));
  }
  double getDouble(const double* pos, unsigned int level = 0) {
    return level == 0 && doubleShortcut_ ? doubleShortcut_(*functions_, pos) : convertFirst(pos, level);
  }
  void getBuf(void* buf, const double* pos, unsigned int level = 0) {
    level == 0 && cellShortcut_ ? cellShortcut_(*functions_, pos, static_cast<float*>(buf))
                                : convertCell(buf, pos, level);
  }

  /// This rank's count, or 0 for an unknown name.
  virtual unsigned long getCounter(const char* name, unsigned int level = 0) = 0;

protected:
  virtual double convertFirst(const double* pos, unsigned int level) = 0;
  virtual void convertCell(void* buf, const double* pos, unsigned int level) = 0;

  // Where no conversion is left to do, a lookup is one call, straight into the code that was picked for this grid.
  const gridcache::PointFunctions* functions_ = nullptr;
  double (*floatShortcut_)(const gridcache::PointFunctions&, const double*) = nullptr;
  double (*doubleShortcut_)(const gridcache::PointFunctions&, const double*) = nullptr;
  void (*cellShortcut_)(const gridcache::PointFunctions&, const double*, float*) = nullptr;
};

}  // namespace asagi

typedef asagi::Grid asagi_grid;
typedef asagi::Grid::Type asagi_type;
typedef asagi::Grid::Error asagi_error;

extern "C" {

#else

typedef struct asagi_grid asagi_grid;
typedef enum { ASAGI_BYTE, ASAGI_INT, ASAGI_LONG, ASAGI_FLOAT, ASAGI_DOUBLE } asagi_type;
typedef enum {
  ASAGI_SUCCESS = 0,
  ASAGI_MPI_ERROR,
  ASAGI_THREAD_ERROR,
  ASAGI_NUMA_ERROR,
  ASAGI_UNKNOWN_PARAM,
  ASAGI_INVALID_VALUE,
  ASAGI_NOT_INITIALIZED,
  ASAGI_ALREADY_INITIALIZED,
  ASAGI_NOT_OPEN,
  ASAGI_VAR_NOT_FOUND,
  ASAGI_WRONG_SIZE,
  ASAGI_UNSUPPORTED_DIMENSIONS,
  ASAGI_INVALID_VAR_SIZE,
  ASAGI_MULTIPLE_TOPGRIDS
} asagi_error;

#endif

/* Each is the member of asagi::Grid with the like name. */
ASAGI_API asagi_grid* asagi_grid_create(asagi_type type);
ASAGI_API asagi_grid* asagi_grid_create_array(asagi_type type);
ASAGI_API asagi_grid* asagi_grid_create_struct(unsigned int count, unsigned int blockLength[],
                                               unsigned long displacements[], asagi_type types[]);
ASAGI_API void asagi_grid_set_threads(asagi_grid* handle, unsigned int threads);
ASAGI_API void asagi_grid_set_param(asagi_grid* handle, const char* name, const char* value, unsigned int level);
ASAGI_API asagi_error asagi_grid_open(asagi_grid* handle, const char* filename, unsigned int level);
ASAGI_API unsigned int asagi_grid_dimensions(asagi_grid* handle);
ASAGI_API double asagi_grid_min(asagi_grid* handle, unsigned int n);
ASAGI_API double asagi_grid_max(asagi_grid* handle, unsigned int n);
ASAGI_API double asagi_grid_delta(asagi_grid* handle, unsigned int n, unsigned int level);
ASAGI_API unsigned int asagi_grid_var_size(asagi_grid* handle);
ASAGI_API unsigned char asagi_grid_get_byte(asagi_grid* handle, const double* pos, unsigned int level);
ASAGI_API int asagi_grid_get_int(asagi_grid* handle, const double* pos, unsigned int level);
ASAGI_API long asagi_grid_get_long(asagi_grid* handle, const double* pos, unsigned int level);
ASAGI_API float asagi_grid_get_float(asagi_grid* handle, const double* pos, unsigned int level);
ASAGI_API double asagi_grid_get_double(asagi_grid* handle, const double* pos, unsigned int level);
ASAGI_API void asagi_grid_get_buf(asagi_grid* handle, void* buf, const double* pos, unsigned int level);
ASAGI_API void asagi_grid_close(asagi_grid* handle);

#ifndef ASAGI_NOMPI
ASAGI_API void asagi_grid_set_comm(asagi_grid* handle, MPI_Comm comm);
ASAGI_API asagi_error asagi_start_comm_thread(int cpu, MPI_Comm comm);
ASAGI_API void asagi_stop_comm_thread(void);
ASAGI_API int asagi_node_local_rank(MPI_Comm comm);
#endif

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*) */

#endif
