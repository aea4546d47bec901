extends RefCounted
# Gathers the packets of one step of the game. The engine broadcasts with a call for each receiver,
# so equal packets are merged here and uploaded once. Each receiver's order is kept.

const _Lanes := preload("lanes.gd")
const _Message := preload("peer_message.gd")
const _Seat := preload("seat.gd")
const _Uplink := preload("uplink.gd")

var uplink: _Uplink
var lanes: _Lanes
var _seat: _Seat
var _flush_is_due := false
var _messages: Array[PackedByteArray] = []
var _receivers: Array[Array] = []
# Where the messages with each hash are in `_messages`, and where each receiver's last one is.
var _places: Dictionary[int, Array] = {}
var _last: Dictionary[int, int] = {}


func _init(seat: _Seat) -> void:
	_seat = seat
	uplink = _Uplink.new(seat)
	lanes = _Lanes.new(uplink)
	seat.held_bytes = lanes.waiting_bytes
	seat.session.flushing.connect(_on_flushing)
	seat.sending.connect(_on_sending)
	seat.excluding.connect(_on_excluding)
	seat.exiting.connect(lanes.drain)


# A message for a player who is not in the audience goes nowhere.
func add(message: PackedByteArray, id: int) -> void:
	if id not in uplink.audience:
		return
	if not _flush_is_due:
		_flush_is_due = true
		_end_step.call_deferred()
	var key := hash(message)
	if key in _places:
		var places := _places[key]
		var index := places.bsearch(_last.get(id, -1), false)
		if index < places.size() and _messages[places[index]] == message:
			_last[id] = places[index]
			_receivers[places[index]].append(id)
			return
		places.append(_messages.size())
	else:
		_places[key] = [_messages.size()]
	_last[id] = _messages.size()
	_messages.append(message)
	_receivers.append([id])


# Sends a message of the roster's, after all packets so far but those that wait in a lane. An id of
# 0 is everyone else.
func tell(id: int, type: _Message.Type, numbers := []) -> void:
	_flush()
	uplink.tell(id, type, numbers)


func add_receiver(id: int) -> void:
	_flush()
	uplink.audience[id] = true


func remove_receiver(id: int) -> void:
	_flush()
	uplink.audience.erase(id)
	lanes.clear(id)


func _end_step() -> void:
	_flush_is_due = false
	_flush()


func _on_flushing() -> void:
	_flush()
	lanes.pump()


func _on_sending() -> void:
	_flush()
	lanes.drain()


func _on_excluding(kicked_id: int) -> void:
	_flush()
	lanes.hurry(kicked_id)


func _flush() -> void:
	if _messages.is_empty():
		return
	var messages := _messages
	var receivers := _receivers
	_messages = []
	_receivers = []
	_places = {}
	_last = {}
	var body_bytes := _seat.session.limits.body_bytes
	# The messages from here on may be dropped, and have yet to be sent.
	var run := 0
	for index: int in messages.size():
		var message := messages[index]
		if message.size() <= body_bytes and _Message.may_drop(message):
			continue
		if run < index:
			uplink.send_unreliable(messages.slice(run, index), receivers.slice(run, index))
		run = index + 1
		for part: PackedByteArray in _Message.split(message, body_bytes):
			lanes.send(part, receivers[index])
	if run < messages.size():
		uplink.send_unreliable(messages.slice(run), receivers.slice(run))
