extends RefCounted
# Carries the transforms of a room's nodes as their authorities' State.
#
# A value is an update of track.gd's. Its tag comes from the node's path, so a sender can take any
# free key and the game need not number its nodes.
# A dedicated host has no State of its own, and uses the room's.

const _Clock := preload("clock.gd")
const _Seat := preload("seat.gd")
const _Track := preload("track.gd")
const _Wire := preload("wire.gd")

const TAG_BYTES := 8

var _seat: _Seat
var _clock: _Clock
var _tracks: Dictionary[int, _Track] = {}
var _keys: Dictionary[int, int] = {}
# The tag of the one node that moves our player, or 0.
var _avatar := 0


func _init(seat: _Seat) -> void:
	_seat = seat
	_clock = seat.session.clock
	seat.reserved_state.connect(_on_state)
	seat.reserved_state_hidden.connect(_on_hidden)
	if seat.me == _Wire.HOST:
		# A standing room still has the nodes of its last host.
		for key: int in seat.reserved(seat.me).keys():
			seat.write(seat.reserved(seat.me), seat.me, key, null)


# Gives the track its author's updates, starting now with the present value.
func listen(tag: int, track: _Track) -> void:
	_tracks[tag] = track
	var owner := track.author
	var key := _find(tag, owner)
	if key >= 0:
		_on_state([_seat.reserved(owner)[key]], owner)


# Whether this node may give a position. A player has one, so the first to ask keeps it.
func claim_place(tag: int, is_avatar: bool) -> bool:
	if is_avatar and _avatar == 0:
		_avatar = tag
	elif not is_avatar and _avatar == tag:
		_avatar = 0
	return _avatar == tag or _seat.me == _Wire.HOST


func write(tag: int, track: _Track, jumps: int, position: Variant) -> RoomletError:
	if tag not in _keys:
		# A seat that was taken back after a crash still has its old keys.
		var key := _find(tag, _seat.me)
		_keys[tag] = key if key >= 0 else _seat.free_key(_seat.me)
	var bytes := track.encode(tag, _clock.now_ms(), jumps)
	return _seat.write(_seat.reserved(_seat.me), _seat.me, _keys[tag], bytes, position)


func release(tag: int) -> void:
	_tracks.erase(tag)
	claim_place(tag, false)
	if tag in _keys:
		_seat.write(_seat.reserved(_seat.me), _seat.me, _keys[tag], null)
		_keys.erase(tag)


func _find(tag: int, owner: int) -> int:
	var state := _seat.reserved(owner)
	for key: int in state:
		var bytes: PackedByteArray = state[key]
		if bytes.size() >= TAG_BYTES and bytes.decode_s64(0) == tag:
			return key
	return -1


func _on_state(values: Array, owner: int) -> void:
	var now_ms := _clock.now_ms()
	for bytes: PackedByteArray in values:
		if bytes.size() >= TAG_BYTES:
			var track: _Track = _tracks.get(bytes.decode_s64(0))
			if track:
				track.add(bytes, owner, now_ms)


func _on_hidden(last_bytes: PackedByteArray, owner: int) -> void:
	if last_bytes.size() >= TAG_BYTES:
		var track: _Track = _tracks.get(last_bytes.decode_s64(0))
		if track and track.author == owner:
			track.hide()
