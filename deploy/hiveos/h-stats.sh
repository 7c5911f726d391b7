#!/usr/bin/env bash
# Sets $khs and $stats from Adit's metrics. HiveOS's agent sources this, so it must not exit or set other variables.
# shellcheck disable=SC1091,SC2034,SC2154

stats=$(
  cd "$(dirname "${BASH_SOURCE[0]}")" && source h-manifest.conf &&
    metrics=$(curl --silent --fail --noproxy '*' --max-time 5 "http://$CUSTOM_HTTP/metrics") &&
    result=$(jq -R -s --slurpfile past "$CUSTOM_SAMPLES" --arg version "$CUSTOM_VERSION" -f stats.jq <<<"$metrics") &&
    jq .past <<<"$result" >"$CUSTOM_SAMPLES" &&
    jq -c .stats <<<"$result"
) || stats=null
khs=$(jq '(.hs | add?) // 0' <<<"$stats")
