/* Fills, indexes, joins and sorts tables in memory, and prints what the queries return. */
#include <stdio.h>
#include "sqlite3.h"

static const char *const script =
    "CREATE TABLE item(id INTEGER PRIMARY KEY, kind INT, name TEXT, price REAL);"
    "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 200000)"
    "  INSERT INTO item SELECT i, i * 7919 % 1009, printf('name %x', i * 2654435761 % 1000003), i % 977 / 7.0 FROM n;"
    "CREATE INDEX by_name ON item(name); CREATE INDEX by_kind ON item(kind, price);"
    "SELECT kind, count(*), round(avg(price), 4) FROM item GROUP BY kind ORDER BY 3 DESC, 1 LIMIT 5;"
    "SELECT count(*) FROM item a JOIN item b ON a.name = b.name WHERE a.name LIKE '%a_f%';"
    "UPDATE item SET price = price * 2 WHERE kind % 3 = 0; DELETE FROM item WHERE id % 5 = 0;"
    "SELECT sum(place * id) FROM (SELECT id, rank() OVER (PARTITION BY kind ORDER BY price) AS place FROM item);"
    "SELECT length(json_group_array(json_object('id', id, 'name', upper(name)))) FROM item;"
    "PRAGMA integrity_check;";

static int print_row(void *unused, int count, char **values, char **names) {
  for (int column = 0; column < count; column++) printf("%s%c", values[column], column + 1 < count ? ' ' : '\n');
  return 0;
}

int main(void) {
  sqlite3 *database;
  return sqlite3_open(":memory:", &database) || sqlite3_exec(database, script, print_row, NULL, NULL);
}
