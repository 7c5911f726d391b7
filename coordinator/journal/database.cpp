#include "coordinator/journal/database.h"

#include <sqlite3.h>

namespace adit {
namespace {

struct Binder {
  int operator()(std::int64_t value) const { return sqlite3_bind_int64(statement, index, value); }
  int operator()(double value) const { return sqlite3_bind_double(statement, index, value); }
  int operator()(const std::string& text) const {
    return sqlite3_bind_text64(statement, index, text.data(), text.size(), nullptr, SQLITE_UTF8);
  }
  int operator()(const Database::Blob& blob) const {
    return sqlite3_bind_blob64(statement, index, blob.bytes.data(), blob.bytes.size(), nullptr);
  }

  sqlite3_stmt* statement;
  int index;
};

}  // namespace

int Database::Row::size() const { return sqlite3_column_count(statement_); }

std::int64_t Database::Row::Integer(int column) const { return sqlite3_column_int64(statement_, column); }

double Database::Row::Real(int column) const { return sqlite3_column_double(statement_, column); }

std::string Database::Row::Text(int column) const {
  const auto* const bytes = static_cast<const char*>(sqlite3_column_blob(statement_, column));
  return {bytes, bytes + sqlite3_column_bytes(statement_, column)};
}

Database::Database(const std::filesystem::path& file, Access access) {
  sqlite3* connection = nullptr;
  const int flags = access == Access::kRead ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE;
  const int code = sqlite3_open_v2(file.c_str(), &connection, flags | SQLITE_OPEN_NOMUTEX, nullptr);
  connection_.reset(connection, sqlite3_close_v2);
  Check(code);
  sqlite3_busy_timeout(connection, 2000);
  // A WAL file is the last evidence of a damaged journal, and closing would fold it in.
  sqlite3_db_config(connection, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
}

void Database::RunScript(const std::string& statements) {
  Check(sqlite3_exec(connection_.get(), statements.c_str(), nullptr, nullptr, nullptr));
}

int Database::Run(const std::string& statement, const Values& values, const std::function<void(const Row&)>& each) {
  std::shared_ptr<sqlite3_stmt>& prepared = statements_[statement];
  if (!prepared) {
    sqlite3_stmt* fresh = nullptr;
    Check(sqlite3_prepare_v2(connection_.get(), statement.c_str(), -1, &fresh, nullptr));
    prepared.reset(fresh, sqlite3_finalize);
  }
  const std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_reset)> running(prepared.get(), sqlite3_reset);
  for (int index = 1; const auto& value : values) Check(std::visit(Binder{running.get(), index++}, value));
  for (int code = 0; (code = sqlite3_step(running.get())) != SQLITE_DONE;) {
    if (code != SQLITE_ROW) Check(code);
    if (each) each(Row(running.get()));
  }
  return sqlite3_changes(connection_.get());
}

void Database::Check(int code) const {
  if (code == SQLITE_OK) return;
  // Our statements are right, so a plain error means that the tables are not.
  const bool damaged = code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_ERROR;
  throw DatabaseError(sqlite3_errmsg(connection_.get()), damaged);
}

}  // namespace adit
