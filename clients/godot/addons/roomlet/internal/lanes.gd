extends RefCounted
# Queues reliable messages for each receiver by itself, so that one's download delays no other.
# Each lane has a small share of the link, and they take turns with its spare capacity. Peers say:
#   ARRIVE               To all, from a new peer. A peer that never says this or SEEN has no lane,
#                        and its messages go at once.
#   MARK                 After each 64 KiB. A lane stops while too many are unanswered.
#   SEEN                 The answer to either.
#   BEHIND, CAUGHT_UP    Messages are waiting in your lane, and no longer are. See roster.gd.

const _Lane := preload("lane.gd")
const _Message := preload("peer_message.gd")
const _Uplink := preload("uplink.gd")

# Past this, messages move on to the outbox. It must be able to take them all in a drain.
const MAX_BYTES := 12 << 20

var _uplink: _Uplink
var _lanes: Dictionary[int, _Lane] = {}
# The lanes that are not empty, in the order of their turns.
var _busy: Dictionary[int, _Lane] = {}
var _bytes := 0
var _number := 0


func _init(uplink: _Uplink) -> void:
	_uplink = uplink
	uplink.tell(0, _Message.Type.ARRIVE)


# Returns whether the message was about lanes.
func hear(message: PackedByteArray, from: int) -> bool:
	match message[0]:
		_Message.Type.ARRIVE:
			clear(from)
			_lanes[from] = _Lane.new()
			_uplink.tell(from, _Message.Type.SEEN)
		_Message.Type.MARK:
			_uplink.tell(from, _Message.Type.SEEN)
		_Message.Type.SEEN:
			if from not in _lanes:
				_lanes[from] = _Lane.new()
			_lanes[from].count_seen()
		_:
			return false
	return true


func send(message: PackedByteArray, ids: Array) -> void:
	_number += 1
	var has_spare := _uplink.has_spare()
	var direct := []
	for id: int in ids:
		var lane: _Lane = _lanes.get(id)
		if not lane or (lane.is_empty() and lane.may_send(has_spare)):
			direct.append(id)
			continue
		lane.push(_number, message)
		_bytes += message.size()
		if id not in _busy:
			_busy[id] = lane
			_uplink.tell(id, _Message.Type.BEHIND)
	_upload(message, direct)
	_spill(MAX_BYTES)


func waiting_bytes() -> int:
	return _bytes


# Call it on every frame.
func pump() -> void:
	while _busy and _take_turn(_busy.keys().filter(_may_move)):
		pass
	for lane: _Lane in _lanes.values():
		lane.end_step()


# Sends everything now, since something else has to follow it.
func drain() -> void:
	_spill(0)


# Sends one receiver as much as it can take now.
func hurry(id: int) -> void:
	while id in _busy and _busy[id].is_open():
		_take_turn([id])


# Drops what waits for a receiver.
func clear(id: int) -> void:
	if id in _busy:
		_bytes -= _busy[id].bytes
		_busy[id].clear()
		_busy.erase(id)


func remove(id: int) -> void:
	clear(id)
	_lanes.erase(id)


func _may_move(id: int) -> bool:
	return _busy[id].may_send(_uplink.has_spare())


# The oldest message goes first, so that one in several lanes is uploaded once.
func _spill(left_bytes: int) -> void:
	while _bytes > left_bytes:
		var ids := _busy.keys()
		ids.sort_custom(func(a: int, b: int) -> bool: return _busy[a].first() < _busy[b].first())
		_take_turn(ids)


# Sends the next message of the first of these lanes, to all of them for whom it is the next.
func _take_turn(ids: Array) -> bool:
	if ids.is_empty():
		return false
	var number := _busy[ids[0]].first()
	var receivers := ids.filter(func(id: int) -> bool: return _busy[id].first() == number)
	var message: PackedByteArray
	var emptied := []
	for id: int in receivers:
		var lane := _busy[id]
		message = lane.pop()
		_bytes -= message.size()
		_busy.erase(id)
		if lane.is_empty():
			emptied.append(id)
		else:
			_busy[id] = lane
	_upload(message, receivers)
	for id: int in emptied:
		_uplink.tell(id, _Message.Type.CAUGHT_UP)
	return true


func _upload(message: PackedByteArray, ids: Array) -> void:
	_uplink.send(message, ids)
	for id: int in ids:
		if id in _lanes and _lanes[id].count_sent(message):
			_uplink.tell(id, _Message.Type.MARK)
