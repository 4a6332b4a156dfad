#include "tuner/cli/output.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "db/base/error.hpp"

namespace warptune {

namespace {

std::size_t count_code_points(std::string_view utf8) {
  return std::count_if(utf8.begin(), utf8.end(), [](unsigned char byte) { return (byte & 0xC0) != 0x80; });
}

void write_line(std::FILE* stream, std::string line) {
  line += '\n';
  std::fwrite(line.data(), 1, line.size(), stream);
}

}  // namespace

Json json_of(const Bindings& bindings) {
  Json json = Json::object();
  for (const auto& [name, value] : bindings)
    json[name] = std::visit([](auto& held) { return Json(held); }, value);
  return json;
}

Json positive_or_null(double figure) { return figure > 0 ? Json(figure) : Json(); }

Json count_json(double count) { return count < 0x1p63 ? Json(std::llround(count)) : Json(count); }

void print_json(const Json& json) {
  write_line(stdout, json.dump(2, ' ', false, Json::error_handler_t::replace));
}

std::string printable(std::string_view text) {
  std::string safe(text);
  for (std::size_t i = 0; i < safe.size(); ++i) {
    const auto byte = static_cast<unsigned char>(safe[i]);
    if ((byte < 0x20 && byte != '\n' && byte != '\t') || byte == 0x7F) safe[i] = '?';
    // U+0080 to U+009F are control characters too.
    if (byte == 0xC2 && (static_cast<unsigned char>(safe[i + 1]) & 0xE0) == 0x80) safe.replace(i, 2, "?");
  }
  return safe;
}

void print_line(std::string_view text) { write_line(stdout, printable(text)); }
void print_message(std::string_view text) { write_line(stderr, printable(text)); }

Table::Table(std::vector<std::string> headings) {
  for (std::string& heading : headings) {
    align_right_.push_back(heading.starts_with('>'));
    if (align_right_.back()) heading.erase(0, 1);
  }
  rows_.push_back(std::move(headings));
}

void Table::add(std::vector<std::string> row) {
  row.resize(align_right_.size());
  for (std::string& cell : row) {
    cell = printable(cell);
    std::replace_if(cell.begin(), cell.end(), [](char c) { return c == '\n' || c == '\t'; }, ' ');
  }
  rows_.push_back(std::move(row));
}

void Table::print() const {
  std::vector<std::size_t> widths(align_right_.size());
  for (const auto& row : rows_) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], count_code_points(row[i]));
  }
  for (const auto& row : rows_) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - count_code_points(row[i]), ' ');
      line.append(align_right_[i] ? padding + row[i] : row[i] + padding).append("  ");
    }
    line.erase(line.find_last_not_of(' ') + 1);
    write_line(stdout, line);
  }
}

}  // namespace warptune
