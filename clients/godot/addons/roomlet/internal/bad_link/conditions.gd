extends RefCounted
# The option `bad_link`: how bad the link is, and when it is cut. All of a client's links share it.

const MAX_DELAY_MS := 60_000
const MAX_MS := 0x7FFFFFFF
# The least and the most of each field.
const RANGES: Dictionary[String, Array] = {
	"delay_ms": [0, MAX_DELAY_MS],
	"jitter_ms": [0, MAX_DELAY_MS],
	"loss": [0, 1],
	"cut_every_ms": [0, MAX_MS],
	"cut_ms": [0, MAX_MS],
}
const CUT_MS := 2000
# TCP waits at least this long before it sends a lost piece again.
const MIN_RETRANSMIT_MS := 200
const WARNING := "roomlet: bad_link is making the link worse on purpose. Remove it before you ship."

static var _has_warned := false

var _delay_ms: float
var _jitter_ms: float
var _loss: float
var _cut_every_ms: float
var _cut_ms: float
# When the next cut begins, or the last one began.
var _cut_at_ms := -INF
# The global generator is the game's, which may have seeded it.
var _random := RandomNumberGenerator.new()


# `fields` must have passed check().
func _init(fields: Dictionary) -> void:
	_delay_ms = fields.get("delay_ms", 0)
	_jitter_ms = fields.get("jitter_ms", 0)
	_loss = fields.get("loss", 0)
	_cut_every_ms = fields.cut_every_ms if fields.get("cut_every_ms") else INF
	_cut_ms = fields.get("cut_ms", CUT_MS)
	if not _has_warned:
		_has_warned = true
		push_warning(WARNING)


static func check(fields: Variant) -> RoomletError:
	if fields != null and fields is not Dictionary:
		var message := '"bad_link" must be a dictionary, such as {delay_ms = 100}.'
		return RoomletError.new("bad_field", message, "bad_link")
	for key: Variant in fields if fields else {}:
		var field := str(key)
		var value: Variant = fields[key]
		var fault := ""
		if field not in RANGES:
			fault = "does not exist. There are: %s." % ", ".join(RANGES.keys())
		elif not _is_within(value, RANGES[field]):
			fault = "must be a number from %d to %d." % RANGES[field]
		if fault:
			return RoomletError.new("bad_field", '"%s" in "bad_link" %s' % [field, fault], field)
	return null


static func now_ms() -> float:
	return Time.get_ticks_usec() / 1000.0


# When a link that is dialled now will be cut. During a cut, that is in the past. The time up counts
# from the first dial after a cut, so that a client's waits between tries cannot miss all of it.
func dial() -> float:
	if now_ms() >= _cut_at_ms + _cut_ms:
		_cut_at_ms = now_ms() + _cut_every_ms
	return _cut_at_ms


func draw_delay_ms() -> float:
	return _delay_ms + _random.randf() * _jitter_ms


func draw_loss() -> bool:
	return _loss > 0 and _random.randf() <= _loss


func retransmit_ms() -> float:
	return maxf(2 * _delay_ms + _jitter_ms, MIN_RETRANSMIT_MS)


static func _is_within(value: Variant, limits: Array) -> bool:
	return (value is int or value is float) and value >= limits[0] and value <= limits[1]
