# From the text of /metrics and the last few samples of its counters: HiveOS's stats, and the samples to keep.

def series:
  split("\n")[]
  | capture("^(?<name>adit_[a-z_]+)(?<labels>[{].*[}])? (?<value>[^ ]+)$")
  | {name, value: (.value | tonumber)}
    + ([.labels // "" | capture("(?<key>[a-z]+)=\"(?<value>(?:[^\"\\\\]|\\\\.)*)\""; "g")] | from_entries);
def from_hex: explode | reduce .[] as $digit (0; . * 16 + $digit - (if $digit > 96 then 87 else 48 end));
def bus: [.pci | capture("(?<bus>[0-9a-f]{2}):[0-9a-f]{2}[.]") | .bus | from_hex][0];

[series] as $all
| def named($name): $all[] | select(.name == $name);
  def reading($name): . as $card | [named($name) | select(.device == $card.device) | .value][0] // 0;
  def shares($results): [named("adit_shares_total") | select(.result | test($results)) | .value] | add // 0;
  [named("adit_device_info")] as $cards
| {time: now, hashes: ($cards | map({key: .device, value: reading("adit_hashes_total")}) | from_entries)} as $new
| $past[0].samples[0] as $old
| {
    past: ($past[0] | .samples = (.samples + [$new])[-6:]),
    stats: {
      hs: ($cards | map([$new.hashes[.device] - ($old.hashes[.device] // 0), 0] | max / ($new.time - $old.time) / 1000)),
      hs_units: "khs",
      temp: ($cards | map(reading("adit_device_temperature_celsius") | floor)),
      fan: ($cards | map(reading("adit_device_fan_ratio") * 100 + 0.5 | floor)),
      bus_numbers: ($cards | map(bus)),
      uptime: ($new.time - $past[0].started | floor),
      ar: [shares("accepted"), shares("rejected|stale|duplicate|invalid")],
      algo: $cards[0].algorithm,
      ver: $version
    }
  }
