// The extension module warptune._calls repeats a launch that Python has already checked once.
//
// warptune/_kernel/repeated_calls.py describes such a call as a Pattern, with one Slot per argument. A later
// call that matches the pattern goes straight to warptune_launch_parts. Any other call, and any error, is
// left to Python, which has the messages. This file knows no array library: Python gives it the functions to
// call.

#include <Python.h>
#include <warptune/launch.h>

#include <array>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <memory>
#include <vector>

namespace {

struct Release {
  void operator()(PyObject* object) const { Py_DECREF(object); }
};
using Owned = std::unique_ptr<PyObject, Release>;

Owned call(PyObject* function, PyObject* argument = nullptr) {
  return Owned(PyObject_CallFunctionObjArgs(function, argument, nullptr));
}

/// `reader` is a function of the value, or the name of an attribute, which is quicker to get.
Owned read(PyObject* reader, PyObject* value) {
  return PyUnicode_CheckExact(reader) ? Owned(PyObject_GetAttr(value, reader)) : call(reader, value);
}

/// These follow the order of Kind in repeated_calls.py.
enum class Kind { Array, Integer, Float, Double, Packed, Absent };

constexpr std::size_t max_slots = 64;

/// The Python objects in a Slot and a Pattern belong to the pattern's description.
struct Slot {
  Kind kind = Kind::Absent;
  const char* name = nullptr;
  const char* element_type = nullptr;
  PyObject* python_type = nullptr;
  std::vector<std::pair<PyObject*, PyObject*>>
      checks;                      ///< Readers of the argument, with their required results.
  PyObject* read = nullptr;        ///< Gives an array's address, or a packed scalar's bytes.
  PyObject* read_bytes = nullptr;  ///< Gives the bytes that an array spans.
  Py_ssize_t element_bytes = 1;    ///< The whole size, for a packed scalar.
  Py_ssize_t alignment = 1;
  int is_written = 0;
  long long lowest = 0, highest = 0;  ///< The range of an integer's type.
};

struct Pattern {
  Owned description;
  decltype(&warptune_launch_parts) launch = nullptr;
  warptune_launcher* launcher = nullptr;
  PyObject* try_lock = nullptr;
  PyObject* unlock = nullptr;
  PyObject* current_stream = nullptr;
  PyObject* sizes =
      nullptr;  ///< Maps the values of the dimension arguments to the dimensions, as packed int64.
  std::vector<Py_ssize_t> dimension_positions;
  std::vector<Slot> slots;
};

/// What is read from one argument. It has no initial values, because a call keeps max_slots of them.
struct Reading {
  union {
    std::int64_t integer;  ///< Its first bytes are those of the same number in any narrower type.
    double real;
    float single;
  };
  std::uintptr_t begin, end;  ///< The memory of an array. Both are zero for any other argument.
};

bool has_expected_properties(const Slot& slot, PyObject* value) {
  if (reinterpret_cast<PyObject*>(Py_TYPE(value)) != slot.python_type) return false;
  for (const auto& [reader, expected] : slot.checks) {
    const Owned actual = read(reader, value);
    if (!actual || PyObject_RichCompareBool(actual.get(), expected, Py_EQ) != 1) return false;
  }
  return true;
}

bool read_array(const Slot& slot, PyObject* value, Reading& reading, warptune_argument& argument) {
  const Owned address = call(slot.read, value);
  const Owned span = address ? read(slot.read_bytes, value) : nullptr;
  const Py_ssize_t bytes = span ? PyLong_AsSsize_t(span.get()) : 0;
  if (bytes <= 0) return false;
  argument.data = PyLong_AsVoidPtr(address.get());
  argument.count = bytes / slot.element_bytes;
  reading.begin = reinterpret_cast<std::uintptr_t>(argument.data);
  reading.end = reading.begin + bytes;
  return argument.data != nullptr && reading.begin % slot.alignment == 0;
}

/// Fills in `argument`, whose scalar lives in `reading` or in `packed`. Returns whether the value suits the
/// slot.
bool read_argument(const Slot& slot, PyObject* value, Reading& reading, std::vector<Owned>& packed,
                   warptune_argument& argument) {
  argument = {slot.name, &reading.integer, slot.element_type, WARPTUNE_SCALAR};
  if (slot.kind == Kind::Array) return read_array(slot, value, reading, argument);
  if (slot.kind == Kind::Packed) {
    PyObject* bytes = packed.emplace_back(call(slot.read, value)).get();
    argument.data = bytes != nullptr ? PyBytes_AsString(bytes) : nullptr;
    return argument.data != nullptr && PyBytes_Size(bytes) == slot.element_bytes;
  }
  if (slot.kind == Kind::Integer) {
    reading.integer = PyLong_AsLongLong(value);
    return PyErr_Occurred() == nullptr && reading.integer >= slot.lowest && reading.integer <= slot.highest;
  }
  const double number = PyFloat_AsDouble(value);
  if (slot.kind == Kind::Double) {
    reading.real = number;
  } else if (std::isfinite(number) && std::abs(number) > std::numeric_limits<float>::max()) {
    return false;
  } else {
    reading.single = static_cast<float>(number);
  }
  return PyErr_Occurred() == nullptr;
}

bool overlaps_a_written_array(const std::vector<Slot>& slots,
                              const std::array<Reading, max_slots>& readings) {
  for (std::size_t i = 0; i < slots.size(); ++i) {
    for (std::size_t j = 0; slots[i].is_written != 0 && j < slots.size(); ++j) {
      if (j != i && readings[i].begin < readings[j].end && readings[j].begin < readings[i].end) return true;
    }
  }
  return false;
}

/// Returns the packed dimensions, or null if this size has not been launched before.
Owned known_size(const Pattern& pattern, PyObject* values) {
  const Owned key(PyTuple_New(std::ssize(pattern.dimension_positions)));
  if (!key) return nullptr;
  for (Py_ssize_t i = 0; i < std::ssize(pattern.dimension_positions); ++i)
    PyTuple_SetItem(key.get(), i, Py_NewRef(PyTuple_GetItem(values, pattern.dimension_positions[i])));
  return Owned(Py_XNewRef(PyDict_GetItemWithError(pattern.sizes, key.get())));
}

/// Returns whether the call matched the pattern and was launched. If not, a Python error may be set.
bool try_launch(const Pattern& pattern, PyObject* values) {
  if (PyTuple_Size(values) != std::ssize(pattern.slots)) return false;
  std::array<Reading, max_slots> readings;
  std::array<warptune_argument, max_slots> arguments;
  std::vector<Owned> packed;
  std::size_t count = 0;
  for (std::size_t i = 0; i < pattern.slots.size(); ++i) {
    const Slot& slot = pattern.slots[i];
    PyObject* value = PyTuple_GetItem(values, static_cast<Py_ssize_t>(i));
    readings[i] = {};
    if (!has_expected_properties(slot, value)) return false;
    if (slot.kind != Kind::Absent && !read_argument(slot, value, readings[i], packed, arguments[count++]))
      return false;
  }
  if (overlaps_a_written_array(pattern.slots, readings)) return false;
  const Owned stream_object = call(pattern.current_stream);
  void* stream = stream_object ? PyLong_AsVoidPtr(stream_object.get()) : nullptr;
  if (PyErr_Occurred() != nullptr || call(pattern.try_lock, Py_False).get() != Py_True) return false;

  // The size is looked up under the lock, because a refresh in another thread may change its configuration.
  warptune_status status = WARPTUNE_NO_ANSWER;
  if (const Owned size = known_size(pattern, values)) {
    std::array<std::int64_t, max_slots> dimensions;
    const std::size_t bytes = PyBytes_Size(size.get());
    std::memcpy(dimensions.data(), PyBytes_AsString(size.get()), bytes);
    PyThreadState* state = PyEval_SaveThread();  // A launch blocks while the GPU's queue is full.
    status = pattern.launch(pattern.launcher, WARPTUNE_PART_ALL, dimensions.data(),
                            bytes / sizeof(std::int64_t), arguments.data(), count, stream);
    PyEval_RestoreThread(state);
  }
  PyErr_Clear();
  call(pattern.unlock);
  return status == WARPTUNE_OK;
}

PyObject* launch(PyObject* /*module*/, PyObject* const* arguments, Py_ssize_t count) try {
  if (count != 2 || !PyTuple_Check(arguments[0]) || !PyTuple_Check(arguments[1]))
    return PyErr_Format(PyExc_TypeError, "launch takes a tuple of patterns and a tuple of arguments");
  for (Py_ssize_t i = 0; i < PyTuple_Size(arguments[0]); ++i) {
    const auto* pattern =
        static_cast<const Pattern*>(PyCapsule_GetPointer(PyTuple_GetItem(arguments[0], i), nullptr));
    if (pattern == nullptr) return nullptr;
    if (try_launch(*pattern, arguments[1])) Py_RETURN_TRUE;
    if (PyErr_Occurred() != nullptr && PyErr_ExceptionMatches(PyExc_Exception) == 0) return nullptr;
    PyErr_Clear();
  }
  Py_RETURN_FALSE;
} catch (const std::bad_alloc&) {
  return PyErr_NoMemory();
}

bool parse_slot(PyObject* fields, Slot& slot) {
  int kind = 0;
  PyObject* checks = nullptr;
  if (PyArg_ParseTuple(fields, "issOO!OOnnpLL", &kind, &slot.name, &slot.element_type, &slot.python_type,
                       &PyTuple_Type, &checks, &slot.read, &slot.read_bytes, &slot.element_bytes,
                       &slot.alignment, &slot.is_written, &slot.lowest, &slot.highest) == 0)
    return false;
  slot.kind = static_cast<Kind>(kind);
  slot.checks.resize(PyTuple_Size(checks));
  for (Py_ssize_t i = 0; i < std::ssize(slot.checks); ++i) {
    auto& [function, expected] = slot.checks[i];
    if (PyArg_ParseTuple(PyTuple_GetItem(checks, i), "OO", &function, &expected) == 0) return false;
  }
  return true;
}

PyObject* make_pattern(PyObject* /*module*/, PyObject* description) try {
  auto pattern = std::make_unique<Pattern>();
  pattern->description.reset(Py_NewRef(description));
  PyObject *function = nullptr, *launcher = nullptr, *owner = nullptr, *positions = nullptr, *slots = nullptr;
  if (PyArg_ParseTuple(description, "OOOOOOO!O!O!", &function, &launcher, &owner, &pattern->try_lock,
                       &pattern->unlock, &pattern->current_stream, &PyDict_Type, &pattern->sizes,
                       &PyTuple_Type, &positions, &PyTuple_Type, &slots) == 0)
    return nullptr;
  pattern->launch = reinterpret_cast<decltype(pattern->launch)>(PyLong_AsVoidPtr(function));
  pattern->launcher = static_cast<warptune_launcher*>(PyLong_AsVoidPtr(launcher));
  for (Py_ssize_t i = 0; i < PyTuple_Size(positions); ++i)
    pattern->dimension_positions.push_back(PyLong_AsSsize_t(PyTuple_GetItem(positions, i)));
  if (PyErr_Occurred() != nullptr) return nullptr;
  pattern->slots.resize(PyTuple_Size(slots));
  if (pattern->slots.size() > max_slots)
    return PyErr_Format(PyExc_ValueError, "a pattern has too many slots");
  for (Py_ssize_t i = 0; i < PyTuple_Size(slots); ++i) {
    if (!parse_slot(PyTuple_GetItem(slots, i), pattern->slots[i])) return nullptr;
  }
  return PyCapsule_New(pattern.release(), nullptr, [](PyObject* capsule) {
    delete static_cast<Pattern*>(PyCapsule_GetPointer(capsule, nullptr));
  });
} catch (const std::bad_alloc&) {
  return PyErr_NoMemory();
}

}  // namespace

PyMODINIT_FUNC PyInit__calls() {  // NOLINT(readability-identifier-naming,bugprone-reserved-identifier)
  static std::array<PyMethodDef, 3> functions{{
      {"launch", reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(launch)), METH_FASTCALL,
       "Launches a call that matches one of the patterns. Returns whether it did."},
      {"make_pattern", make_pattern, METH_VARARGS, "Makes a pattern from its description."},
  }};
  static PyModuleDef module{PyModuleDef_HEAD_INIT, "warptune._calls", nullptr, 0, functions.data()};
  PyObject* made = PyModule_Create(&module);
  if (made != nullptr) PyModule_AddIntConstant(made, "MAX_SLOTS", max_slots);
  return made;
}
