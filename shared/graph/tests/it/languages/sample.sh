#!/bin/bash
source ./lib/log.sh
. "$ROOT/env.sh"

readonly LIMIT=10
TARGET=build

# Removes old output.
clean() {
  local folder="$TARGET/$1"
  COUNT=$(count_files "$folder")
  log "removed ${COUNT} of $LIMIT"
}

clean cache
