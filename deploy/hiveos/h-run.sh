#!/usr/bin/env bash
# Runs Adit with the arguments of h-config.sh.
# shellcheck disable=SC1091,SC2154
set -euo pipefail
cd "$(dirname "$0")"
source h-manifest.conf

mapfile -t arguments <"$CUSTOM_CONFIG_FILENAME"
mkdir -p "$(dirname "$CUSTOM_LOG_BASENAME")" "$(dirname "$CUSTOM_SAMPLES")"
jq -n '{started: now, samples: [{time: now, hashes: {}}]}' >"$CUSTOM_SAMPLES"

# As variables, so that the sheet's own flags come first. HiveOS removes this folder at each upgrade, so the journal is elsewhere.
ADIT_NAME=$(source /hive-config/rig.conf && echo "${WORKER_NAME:-}")
export ADIT_NAME ADIT_BACKEND=gpu ADIT_HTTP=$CUSTOM_HTTP ADIT_DATA_DIR=/var/lib/adit
# HiveOS stops a miner with Ctrl-C, which tee must outlive.
exec bin/adit "${arguments[@]}" > >(tee --ignore-interrupts --append "$CUSTOM_LOG_BASENAME.log") 2>&1
