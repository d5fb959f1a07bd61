// Runs ONNX models through onnxruntime's C API, with one session for each model in the whole process. The runtime's own
// binding ties a session to a thread, so each would hold the weights again. src/formats/onnx/onnx-model.ts calls it.
#include <dlfcn.h>
#include <node_api.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

// The npm package has no header. The API is a table of functions that only ever grows at its end, so each that we use
// is given by its place in `OrtApi`. All objects are opaque, and a status is NULL on success.
#define API_VERSION 17
#define FUNCTION(place, result, ...) ((result (*)(__VA_ARGS__))api[place])
#define GetErrorMessage FUNCTION(2, const char *, void *)
#define CreateEnv FUNCTION(3, void *, int, const char *, void **)
#define CreateSession FUNCTION(7, void *, void *, const char *, void *, void **)
#define CreateSessionFromArray FUNCTION(8, void *, void *, void *, size_t, void *, void **)
#define Run FUNCTION(9, void *, void *, void *, char **, void **, size_t, char **, size_t, void **)
#define CreateSessionOptions FUNCTION(10, void *, void **)
#define DisableMemPattern FUNCTION(17, void *, void *)
#define SetIntraOpNumThreads FUNCTION(24, void *, void *, int)
#define SessionGetInputCount FUNCTION(30, void *, void *, size_t *)
#define SessionGetOutputCount FUNCTION(31, void *, void *, size_t *)
#define SessionGetInputName FUNCTION(36, void *, void *, size_t, void *, char **)
#define SessionGetOutputName FUNCTION(37, void *, void *, size_t, void *, char **)
#define CreateTensorWithDataAsOrtValue FUNCTION(49, void *, void *, void *, size_t, int64_t *, size_t, int, void **)
#define GetTensorMutableData FUNCTION(51, void *, void *, void **)
#define GetTensorElementType FUNCTION(60, void *, void *, int *)
#define GetDimensionsCount FUNCTION(61, void *, void *, size_t *)
#define GetDimensions FUNCTION(62, void *, void *, int64_t *, size_t)
#define GetTensorShapeElementCount FUNCTION(64, void *, void *, size_t *)
#define GetTensorTypeAndShape FUNCTION(65, void *, void *, void **)
#define CreateCpuMemoryInfo FUNCTION(69, void *, int, int, void **)
#define AllocatorFree FUNCTION(76, void *, void *, void *)
#define GetAllocatorWithDefaultOptions FUNCTION(78, void *, void **)
#define ReleaseStatus FUNCTION(93, void, void *)
#define ReleaseSession FUNCTION(95, void, void *)
#define ReleaseValue FUNCTION(96, void, void *)
#define ReleaseTensorTypeAndShapeInfo FUNCTION(99, void, void *)
#define AddSessionConfigEntry FUNCTION(130, void *, void *, const char *, const char *)
// At a lower level it warns at every start that a confined process may not look for GPUs.
#define LOG_ERRORS 3

#define MAX_TENSORS 256
#define MAX_RANK 16
#define MAX_TEXT_BYTES 8192

typedef struct {
  int onnx;
  napi_typedarray_type array;
  size_t width;
} element_t;

static const element_t ELEMENTS[] = {{1, napi_float32_array, 4}, {6, napi_int32_array, 4}, {7, napi_bigint64_array, 8}};
static const element_t *const ELEMENTS_END = ELEMENTS + sizeof ELEMENTS / sizeof *ELEMENTS;

typedef struct model {
  struct model *next;
  char key[MAX_TEXT_BYTES];
  int users;
  void *session;
  size_t input_count, output_count;
  char *inputs[MAX_TENSORS], *outputs[MAX_TENSORS];
} model_t;

// Guards the runtime's start and the list of models. A session may be run by many threads at once.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static model_t *models;
static void *const *api;
static void *environment, *options, *allocator, *memory_info;

// Both throw, and return false.
static bool fail(napi_env env, const char *message) {
  napi_throw_error(env, NULL, message);
  return false;
}

static bool succeeded(napi_env env, void *status) {
  if (!status) return true;
  fail(env, GetErrorMessage(status));
  ReleaseStatus(status);
  return false;
}

static bool read_text(napi_env env, napi_value value, char *text) {
  size_t length;
  bool fits = napi_get_value_string_utf8(env, value, text, MAX_TEXT_BYTES, &length) == napi_ok && length < MAX_TEXT_BYTES - 4;
  return fits || fail(env, "The path of a model is not a string, or is too long");
}

static bool start_runtime(napi_env env, napi_value library_path) {
  char path[MAX_TEXT_BYTES];
  if (memory_info) return true;
  if (!read_text(env, library_path, path)) return false;
  void *library = dlopen(path, RTLD_NOW);
  struct base {
    void *const *(*get_api)(uint32_t);
  } *(*get_base)(void) = library ? dlsym(library, "OrtGetApiBase") : NULL;
  if (!get_base) return fail(env, dlerror());
  api = get_base()->get_api(API_VERSION);
  if (!api) return fail(env, "This onnxruntime is too old");
  return succeeded(env, CreateEnv(LOG_ERRORS, "sallyport", &environment)) &&
         succeeded(env, CreateSessionOptions(&options)) &&
         // The pool already has a thread for each core.
         succeeded(env, SetIntraOpNumThreads(options, 1)) &&
         // It would plan, and keep, a block of memory for each length of input.
         succeeded(env, DisableMemPattern(options)) &&
         // The arena would keep the room of the weights that it has repacked.
         succeeded(env, AddSessionConfigEntry(options, "session.use_device_allocator_for_initializers", "1")) &&
         succeeded(env, GetAllocatorWithDefaultOptions(&allocator)) &&
         succeeded(env, CreateCpuMemoryInfo(0, 0, &memory_info));
}

static void free_model(model_t *model) {
  for (size_t at = 0; at < MAX_TENSORS; at++) {
    if (model->inputs[at]) AllocatorFree(allocator, model->inputs[at]);
    if (model->outputs[at]) AllocatorFree(allocator, model->outputs[at]);
  }
  if (model->session) ReleaseSession(model->session);
  free(model);
}

static bool load_model(napi_env env, model_t *model, napi_value source) {
  char path[MAX_TEXT_BYTES];
  void *bytes;
  size_t size;
  bool is_bytes;
  napi_is_typedarray(env, source, &is_bytes);
  if (is_bytes) napi_get_typedarray_info(env, source, NULL, &size, &bytes, NULL, NULL);
  else if (!read_text(env, source, path)) return false;
  bool ok = succeeded(env, is_bytes ? CreateSessionFromArray(environment, bytes, size, options, &model->session)
                                    : CreateSession(environment, path, options, &model->session)) &&
            succeeded(env, SessionGetInputCount(model->session, &model->input_count)) &&
            succeeded(env, SessionGetOutputCount(model->session, &model->output_count));
  if (ok && (model->input_count > MAX_TENSORS || model->output_count > MAX_TENSORS)) {
    return fail(env, "The model has more than 256 inputs or outputs");
  }
  for (size_t at = 0; ok && at < model->input_count; at++) {
    ok = succeeded(env, SessionGetInputName(model->session, at, allocator, &model->inputs[at]));
  }
  for (size_t at = 0; ok && at < model->output_count; at++) {
    ok = succeeded(env, SessionGetOutputName(model->session, at, allocator, &model->outputs[at]));
  }
  return ok;
}

static model_t *acquire_model(napi_env env, const char *key, napi_value source) {
  model_t *model = models;
  while (model && strcmp(model->key, key) != 0) model = model->next;
  if (!model) {
    model = calloc(1, sizeof *model);
    if (!model) return fail(env, "There is no memory for the model"), NULL;
    if (!load_model(env, model, source)) return free_model(model), NULL;
    strcpy(model->key, key);
    model->next = models;
    models = model;
#ifdef __GLIBC__
    // The parsed file is freed in small pieces, which glibc would keep.
    malloc_trim(0);
#endif
  }
  model->users++;
  return model;
}

static void release_model(napi_env env, void *data, void *hint) {
  model_t *model = data, **link = &models;
  pthread_mutex_lock(&lock);
  if (--model->users == 0) {
    while (*link != model) link = &(*link)->next;
    *link = model->next;
    free_model(model);
  }
  pthread_mutex_unlock(&lock);
}

static void set_names(napi_env env, napi_value object, const char *property, char **names, size_t count) {
  napi_value list, name;
  napi_create_array(env, &list);
  for (size_t at = 0; at < count; at++) {
    napi_create_string_utf8(env, names[at], NAPI_AUTO_LENGTH, &name);
    napi_set_element(env, list, at, name);
  }
  napi_set_named_property(env, object, property, list);
}

// open(library, key, pathOrBytes): {inputNames, outputNames}. Only the first to ask for a key loads the model.
static napi_value open_model(napi_env env, napi_callback_info info) {
  size_t count = 3;
  napi_value arguments[3], handle;
  char key[MAX_TEXT_BYTES];
  napi_get_cb_info(env, info, &count, arguments, NULL, NULL);
  if (!read_text(env, arguments[1], key)) return NULL;
  pthread_mutex_lock(&lock);
  model_t *model = start_runtime(env, arguments[0]) ? acquire_model(env, key, arguments[2]) : NULL;
  pthread_mutex_unlock(&lock);
  if (!model) return NULL;
  napi_create_object(env, &handle);
  napi_wrap(env, handle, model, release_model, NULL, NULL);
  set_names(env, handle, "inputNames", model->inputs, model->input_count);
  set_names(env, handle, "outputNames", model->outputs, model->output_count);
  return handle;
}

// release(model). The garbage collector does the same.
static napi_value close_model(napi_env env, napi_callback_info info) {
  size_t count = 1;
  napi_value handle;
  void *model;
  napi_get_cb_info(env, info, &count, &handle, NULL, NULL);
  if (napi_remove_wrap(env, handle, &model) == napi_ok) release_model(env, model, NULL);
  return NULL;
}

// Makes a value over the memory of {data, dims}. The runtime checks that the dimensions fit the data.
static bool read_tensor(napi_env env, napi_value tensor, void **value) {
  napi_value array, dims, dim;
  napi_typedarray_type type;
  size_t length;
  uint32_t rank;
  void *data;
  int64_t shape[MAX_RANK];
  bool ok = napi_get_named_property(env, tensor, "data", &array) == napi_ok &&
            napi_get_named_property(env, tensor, "dims", &dims) == napi_ok &&
            napi_get_array_length(env, dims, &rank) == napi_ok && rank <= MAX_RANK;
  for (uint32_t at = 0; ok && at < rank; at++) {
    ok = napi_get_element(env, dims, at, &dim) == napi_ok && napi_get_value_int64(env, dim, &shape[at]) == napi_ok;
  }
  ok = ok && napi_get_typedarray_info(env, array, &type, &length, &data, NULL, NULL) == napi_ok;
  for (const element_t *element = ELEMENTS; ok && element < ELEMENTS_END; element++) {
    if (element->array != type) continue;
    size_t size = length * element->width;
    return succeeded(env, CreateTensorWithDataAsOrtValue(memory_info, data, size, shape, rank, element->onnx, value));
  }
  return fail(env, "An input of the model is not a tensor of float32, int32 or int64");
}

// Sets tensors[name] to a copy of the value, as {data, dims}. A value of another type is left out.
static bool write_tensor(napi_env env, void *value, napi_value tensors, const char *name) {
  void *info, *data, *copy;
  int type;
  size_t rank, length;
  int64_t shape[MAX_RANK];
  if (!succeeded(env, GetTensorTypeAndShape(value, &info))) return false;
  bool ok = succeeded(env, GetTensorElementType(info, &type)) && succeeded(env, GetDimensionsCount(info, &rank)) &&
            succeeded(env, GetDimensions(info, shape, MAX_RANK)) && succeeded(env, GetTensorShapeElementCount(info, &length));
  ReleaseTensorTypeAndShapeInfo(info);
  const element_t *element = ELEMENTS;
  while (ok && element < ELEMENTS_END && element->onnx != type) element++;
  if (!ok || element == ELEMENTS_END || rank > MAX_RANK) return ok;

  napi_value tensor, buffer, array, dims, dim;
  if (!succeeded(env, GetTensorMutableData(value, &data))) return false;
  if (napi_create_arraybuffer(env, length * element->width, &copy, &buffer) != napi_ok ||
      napi_create_typedarray(env, element->array, length, buffer, 0, &array) != napi_ok) {
    return fail(env, "An output of the model is too large");
  }
  if (length > 0) memcpy(copy, data, length * element->width);
  napi_create_array(env, &dims);
  for (size_t at = 0; at < rank; at++) {
    napi_create_int64(env, shape[at], &dim);
    napi_set_element(env, dims, at, dim);
  }
  napi_create_object(env, &tensor);
  napi_set_named_property(env, tensor, "data", array);
  napi_set_named_property(env, tensor, "dims", dims);
  napi_set_named_property(env, tensors, name, tensor);
  return true;
}

// run(model, inputs): the outputs. Both hold tensors by name.
static napi_value run(napi_env env, napi_callback_info info) {
  size_t count = 2;
  napi_value arguments[2], tensor, tensors;
  model_t *model;
  void *inputs[MAX_TENSORS] = {0}, *outputs[MAX_TENSORS] = {0};
  napi_get_cb_info(env, info, &count, arguments, NULL, NULL);
  if (napi_unwrap(env, arguments[0], (void **)&model) != napi_ok) return fail(env, "The model has been released"), NULL;
  bool ok = napi_create_object(env, &tensors) == napi_ok;
  for (size_t at = 0; ok && at < model->input_count; at++) {
    ok = napi_get_named_property(env, arguments[1], model->inputs[at], &tensor) == napi_ok &&
         read_tensor(env, tensor, &inputs[at]);
  }
  ok = ok && succeeded(env, Run(model->session, NULL, model->inputs, inputs, model->input_count, model->outputs,
                                model->output_count, outputs));
  for (size_t at = 0; ok && at < model->output_count; at++) ok = write_tensor(env, outputs[at], tensors, model->outputs[at]);
  for (size_t at = 0; at < model->input_count; at++) ReleaseValue(inputs[at]);
  for (size_t at = 0; at < model->output_count; at++) ReleaseValue(outputs[at]);
  return ok ? tensors : NULL;
}

NAPI_MODULE_INIT() {
  const napi_property_descriptor functions[] = {
      {.utf8name = "open", .method = open_model},
      {.utf8name = "run", .method = run},
      {.utf8name = "release", .method = close_model},
  };
  napi_define_properties(env, exports, sizeof functions / sizeof *functions, functions);
  return exports;
}
