#include "model/model_file.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "base/error.h"
#include "base/file.h"
#include "base/limits.h"
#include "model/checksum.h"

namespace hornbeam {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view kMagic = "HORNBEAM";
constexpr uint64_t kFormatVersion = 1;
// The magic, the version and the file's size.
constexpr size_t kHeaderBytes = 24;
constexpr size_t kChecksumBytes = 8;

// The node arrays, in file order.
template <class Visit>
void for_each_node_field(Visit visit) {
  visit(&Node::feature);
  visit(&Node::left);
  visit(&Node::missing_left);
  visit(&Node::threshold);
  visit(&Node::value);
  visit(&Node::gain);
  visit(&Node::hessian);
  visit(&Node::rows);
  visit(&Node::encoding);
  visit(&Node::category_set);
  visit(&Node::number);
}

class Writer {
 public:
  template <class T>
  void put(const T& value) {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
  }

  template <class Items>
  void put_array(const Items& items) {
    put(uint64_t{items.size()});
    for (const auto& item : items) put(item);
  }

  std::string bytes;
};

class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  template <class T>
  T get() {
    if constexpr (std::is_same_v<T, bool>) {
      return get<uint8_t>() != 0;
    } else {
      if (rest_.size() < sizeof(T)) refuse("it ends inside a field");
      T value;
      std::memcpy(&value, rest_.data(), sizeof value);
      rest_.remove_prefix(sizeof value);
      return value;
    }
  }

  template <class T>
  T peek() const {
    return Reader(rest_).get<T>();
  }

  // No count can claim more memory than the file's size justifies.
  size_t get_count(size_t item_bytes) {
    const auto count = get<uint64_t>();
    if (count > rest_.size() / item_bytes) refuse("an array is longer than the file");
    return count;
  }

  template <class Items>
  Items get_array() {
    using Item = typename Items::value_type;
    Items items(get_count(sizeof(Item)), Item{});
    for (Item& item : items) item = get<Item>();
    return items;
  }

  bool at_end() const { return rest_.empty(); }

 private:
  std::string_view rest_;
};

// Returns the size that the whole file should have.
uint64_t read_header(std::string_view bytes) {
  if (bytes.empty()) refuse("the model file is empty");
  if (!kMagic.starts_with(bytes.substr(0, kMagic.size()))) {
    refuse("this is not a hornbeam model file");
  }
  if (bytes.size() < kHeaderBytes) refuse("the model file is truncated inside its header");
  Reader header(bytes.substr(kMagic.size()));
  const auto version = header.get<uint64_t>();
  if (version != kFormatVersion) {
    refuse("the model file has format version ", version, ", and this hornbeam reads version ",
           kFormatVersion, ": it is damaged, or needs a newer hornbeam");
  }
  const auto size = header.get<uint64_t>();
  check_limit("by its header, the model file", size, "bytes", kMaxModelBytes);
  return size;
}

Model read_body(std::string_view body) {
  Reader reader(body);
  Model model;
  model.task = reader.get<Task>();
  model.objective = reader.get<Objective>();
  model.link_function = reader.get<Link>();
  model.features = reader.get<int32_t>();
  model.intercepts = reader.get_array<std::vector<double>>();
  model.tree_starts = reader.get_array<std::vector<int64_t>>();
  size_t node_bytes = 0;
  for_each_node_field([&](auto field) { node_bytes += sizeof(Node().*field); });
  check_limit("the model", reader.peek<uint64_t>(), "nodes", kMaxNodes);
  model.nodes.resize(reader.get_count(node_bytes));
  for_each_node_field([&]<class T>(T Node::*field) {
    for (Node& node : model.nodes) node.*field = reader.get<T>();
  });
  model.encodings.resize(reader.get_count(sizeof(int32_t) + sizeof(uint64_t)));
  for (Encoding& encoding : model.encodings) {
    encoding.feature = reader.get<int32_t>();
    encoding.lookup = reader.get<Lookup>();
    const auto values = std::max<uint64_t>(reader.peek<uint64_t>(), 1);
    check_limit("a column", values - 1, "categories", kMaxCategories);
    encoding.values = reader.get_array<std::vector<double>>();
  }
  model.category_sets = reader.get_array<std::vector<SmallSet>>();
  for (size_t left = reader.get_count(2 * sizeof(uint64_t)); left > 0; --left) {
    const auto name = reader.get_array<std::string>();
    model.attributes[name] = reader.get_array<std::string>();
  }
  if (!reader.at_end()) refuse("it has bytes after its last field");
  model.validate();
  return model;
}

}  // namespace

std::string model_to_bytes(const Model& model) {
  Writer writer{std::string(kMagic)};
  writer.put(kFormatVersion);
  writer.put(uint64_t{0});
  writer.put(model.task);
  writer.put(model.objective);
  writer.put(model.link_function);
  writer.put(model.features);
  writer.put_array(model.intercepts);
  writer.put_array(model.tree_starts);
  writer.put(uint64_t{model.nodes.size()});
  for_each_node_field([&](auto field) {
    for (const Node& node : model.nodes) writer.put(node.*field);
  });
  writer.put(uint64_t{model.encodings.size()});
  for (const Encoding& encoding : model.encodings) {
    writer.put(encoding.feature);
    writer.put(encoding.lookup);
    writer.put_array(encoding.values);
  }
  writer.put_array(model.category_sets);
  writer.put(uint64_t{model.attributes.size()});
  for (const auto& [name, value] : model.attributes) {
    writer.put_array(name);
    writer.put_array(value);
  }
  const uint64_t size = writer.bytes.size() + kChecksumBytes;
  check_limit("the model file", size, "bytes", kMaxModelBytes);
  std::memcpy(&writer.bytes[kHeaderBytes - sizeof size], &size, sizeof size);
  writer.put(checksum(writer.bytes));
  return std::move(writer.bytes);
}

Model model_from_bytes(std::string_view bytes) {
  const uint64_t size = read_header(bytes);
  if (bytes.size() < size) {
    refuse("the model file is truncated: it has ", bytes.size(), " of ", size, " bytes");
  }
  if (bytes.size() > size || size < kHeaderBytes + kChecksumBytes) {
    refuse("the model file is damaged: its header gives another size");
  }
  const std::string_view covered = bytes.substr(0, size - kChecksumBytes);
  if (Reader(bytes.substr(covered.size())).get<uint64_t>() != checksum(covered)) {
    refuse("the model file is damaged: its checksum does not match");
  }
  try {
    return read_body(covered.substr(kHeaderBytes));
  } catch (const InputError& error) {
    refuse("the model file is malformed: ", error.what());
  }
}

void save_model(const Model& model, const std::filesystem::path& path) {
  write_file_atomically(path, model_to_bytes(model));
}

Model load_model(const std::filesystem::path& path) {
  // The header comes first, so that a large file of another kind is refused without reading it.
  InputFile file(path);
  std::string bytes;
  file.read_up_to(kHeaderBytes, bytes);
  file.read_up_to(read_header(bytes) + 1, bytes);
  return model_from_bytes(bytes);
}

}  // namespace hornbeam
