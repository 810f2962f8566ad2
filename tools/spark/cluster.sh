#!/usr/bin/env bash
# A Spark on this machine, on loopback only. It is installed from conda-forge when first needed.
#   cluster.sh start   a master, two workers of one core each, and Connect at sc://127.0.0.1:15002
#   cluster.sh local   Connect alone at that address, on local[2]
#   cluster.sh stop    ends whichever was started
set -euo pipefail
tools="${MW_TOOLS:-$HOME/.cache/mw}"
prefix="$tools/spark" state="$tools/spark-run"
master=spark://127.0.0.1:7077 port=15002

install() {
  command -v java >/dev/null || "$(dirname "$0")/../scripts/apt-install.sh" default-jre-headless
  [ ! -e "$prefix/installed" ] || return 0
  micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge pyspark=4.1.2
  touch "$prefix/installed"
}

# Each process leads a group of its own, which holds the executors and tasks that it starts.
launch() {
  local name=$1
  shift
  setsid "$@" >"$state/$name.log" 2>&1 </dev/null &
  echo $! >"$state/$name.pid"
}

await() {
  for _ in $(seq 240); do
    grep -q "$2" "$state/$1.log" && return
    kill -0 "$(cat "$state/$1.pid")" 2>/dev/null || break
    sleep 0.5
  done
  tail -n 20 "$state/$1.log" >&2
  stop
  echo "Spark's $1 did not start. Its log is $state/$1.log" >&2
  exit 1
}

stop() {
  local file pid
  for file in "$state"/*.pid; do
    [ -e "$file" ] || continue
    pid=$(cat "$file")
    # After a reboot, the number may be another program's.
    if grep -qsaF "$prefix" "/proc/$pid/cmdline"; then kill -KILL -- "-$pid"; fi
    rm "$file"
  done
}

prepare() {
  install
  stop
  rm -rf "$state"
  mkdir -p "$state"
  cd "$state"
  SPARK_HOME=$(echo "$prefix"/lib/python3.[0-9][0-9]/site-packages/pyspark)
  export SPARK_HOME SPARK_LOCAL_IP=127.0.0.1 SPARK_LOCAL_DIRS="$state/scratch"
}

connect() {
  launch connect "$SPARK_HOME/bin/spark-submit" --class org.apache.spark.sql.connect.service.SparkConnectServer \
    --conf spark.driver.host=127.0.0.1 --conf spark.driver.bindAddress=127.0.0.1 \
    --conf spark.connect.grpc.binding.address=127.0.0.1 --conf spark.connect.grpc.binding.port=$port \
    "$@" spark-internal
  await connect 'Spark Connect server started'
  echo "Spark is at sc://127.0.0.1:$port, and its logs are in $state"
}

case "${1:-}" in
start)
  prepare
  SPARK_MASTER_OPTS=-Dspark.master.rest.enabled=false \
    launch master "$SPARK_HOME/bin/spark-class" org.apache.spark.deploy.master.Master --host 127.0.0.1 --port 7077
  await master 'New state: ALIVE'
  for n in 1 2; do
    launch "worker-$n" "$SPARK_HOME/bin/spark-class" org.apache.spark.deploy.worker.Worker \
      --host 127.0.0.1 --cores 1 --memory 2g --work-dir "$state/worker-$n" $master
  done
  for n in 1 2; do await "worker-$n" 'Successfully registered'; done
  connect --master $master --executor-memory 2g
  ;;
local)
  prepare
  connect --master 'local[2]' --driver-memory 4g
  ;;
stop) stop ;;
*) sed -n '2,5s/^# //p' "$0" >&2 && exit 2 ;;
esac
