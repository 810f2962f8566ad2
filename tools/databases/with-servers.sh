#!/usr/bin/env bash
# Runs a command beside a private PostgreSQL and MariaDB on loopback, and then removes them.
# It gets their URLs in MW_POSTGRES and MW_MYSQL, and their certificate's path in MW_CERTIFICATE.
set -euo pipefail
"$(dirname "$0")/../scripts/apt-install.sh" postgresql mariadb-server-core mariadb-client-core openssl

pg_bin="$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -1)"
dir="$(mktemp -d)"
servers=()
stop() {
  if [ ${#servers[@]} -gt 0 ]; then
    # PostgreSQL waits for its clients on SIGTERM, and MariaDB ignores SIGINT.
    kill -INT "${servers[0]}" 2>/dev/null || true
    kill -TERM "${servers[@]:1}" 2>/dev/null || true
    wait "${servers[@]}" || true
  fi
  rm -rf "$dir"
}
trap stop EXIT

password="$(openssl rand -hex 12)"
echo "$password" >"$dir/password"
cat >"$dir/users.sql" <<SQL
create user mw@'127.0.0.1' identified by '$password';
grant all on *.* to mw@'127.0.0.1' with grant option;
SQL
openssl req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=mw-test -addext subjectAltName=IP:127.0.0.1 \
  -keyout "$dir/key.pem" -out "$dir/certificate.pem" 2>/dev/null
chmod 600 "$dir/key.pem"

# Neither server runs as root.
as_owner=(env -C "$dir")
if [ "$(id -u)" = 0 ]; then
  chown -R postgres "$dir"
  as_owner+=(setpriv --reuid postgres --regid postgres --clear-groups)
fi

read -r pg_port mysql_port < <(node -e "
  const servers = [0, 1].map(() => net.createServer().listen(0, '127.0.0.1'));
  Promise.all(servers.map((server) => events.once(server, 'listening'))).then(() => {
    console.log(servers.map((server) => server.address().port).join(' '));
    for (const server of servers) server.close();
  });")

"${as_owner[@]}" "$pg_bin/initdb" -D "$dir/postgres" -U mw --pwfile "$dir/password" -A scram-sha-256 \
  -E UTF8 --locale C --no-sync >"$dir/postgres.log"
cat >>"$dir/postgres/postgresql.conf" <<SETTINGS
listen_addresses = '127.0.0.1'
port = $pg_port
unix_socket_directories = ''
wal_level = logical
max_replication_slots = 40
fsync = off
autovacuum = off
timezone = 'Asia/Kathmandu'
datestyle = 'German'
ssl = on
ssl_cert_file = '$dir/certificate.pem'
ssl_key_file = '$dir/key.pem'
SETTINGS
"${as_owner[@]}" "$pg_bin/postgres" -D "$dir/postgres" >>"$dir/postgres.log" 2>&1 &
servers+=($!)

mysql_options=(--no-defaults --datadir="$dir/mysql" --innodb-log-file-size=16M --skip-name-resolve)
"${as_owner[@]}" mariadb-install-db "${mysql_options[@]}" --skip-test-db >"$dir/mysql.log" 2>&1
"${as_owner[@]}" /usr/sbin/mariadbd "${mysql_options[@]}" --bind-address=127.0.0.1 --port="$mysql_port" \
  --socket="$dir/mysql.sock" --init-file="$dir/users.sql" --default-time-zone=+05:45 \
  --character-set-server=utf8mb4 --innodb-flush-log-at-trx-commit=0 \
  --ssl-cert="$dir/certificate.pem" --ssl-key="$dir/key.pem" >>"$dir/mysql.log" 2>&1 &
servers+=($!)

export MW_POSTGRES="postgres://mw:$password@127.0.0.1:$pg_port"
export MW_MYSQL="mysql://mw:$password@127.0.0.1:$mysql_port"
export MW_CERTIFICATE="$dir/certificate.pem"

are_ready() {
  "$pg_bin/pg_isready" -q -h 127.0.0.1 -p "$pg_port" &&
    MYSQL_PWD="$password" mariadb --no-defaults -h 127.0.0.1 -P "$mysql_port" -u mw -e 'do 1' 2>/dev/null
}
until are_ready; do
  if ! { kill -0 "${servers[0]}" && kill -0 "${servers[1]}"; } 2>/dev/null; then
    cat "$dir/postgres.log" "$dir/mysql.log" >&2
    exit 1
  fi
  sleep 0.2
done
"$@"
