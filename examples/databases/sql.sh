#!/bin/sh
# Runs SQL with the database's own client, behind the MCP server's back: a line per row, tabs between cells.
#   sql.sh SQL              where the MCP server connects
#   sql.sh --physical SQL   in the database behind a proxy, at PHYSICAL_PORT
port=$DB_PORT database=$DB_NAME
if [ "$1" = --physical ]; then
  port=${PHYSICAL_PORT:-$port} database=${PHYSICAL_NAME:-$database}
  shift
fi
export PGPASSWORD="$DB_PASSWORD" PGCLIENTENCODING=UTF8 MYSQL_PWD="$DB_PASSWORD"
case $DB_DIALECT in
  postgres) exec psql -XqAt -F "$(printf '\t')" -h "$DB_HOST" -p "$port" -U "$DB_USER" -c "$1" "$database" ;;
  mysql) exec mysql --no-defaults --default-character-set=utf8mb4 -BN -h "$DB_HOST" -P "$port" -u "$DB_USER" -e "$1" "$database" ;;
  *) echo "set DB_DIALECT to postgres or mysql" >&2 && exit 2 ;;
esac
