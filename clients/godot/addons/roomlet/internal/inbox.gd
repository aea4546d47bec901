extends RefCounted
# What the room has said to a RoomletPeer, until the peer is polled. Unreliable packets come by
# datagram beside the stream, and are put back here among their sender's reliable messages.

signal message_due(message: PackedByteArray, from: int)

const _Message := preload("peer_message.gd")
const _Queue := preload("queue.gd")


class _Step:
	var action: Callable
	# Whether the engine must have handled the earlier packets first.
	var after_packets: bool
	var from: int
	var stamp: int


var bytes := 0
var _steps: Array[_Step] = []
# A member, since an action may call a handler of the game's that polls again.
var _done := 0
# For each sender, pairs of a stamp and an unreliable packet.
var _unreliable: Dictionary[int, _Queue] = {}


func is_empty() -> bool:
	return _steps.is_empty()


func add_message(message: PackedByteArray, from: int, stamp: int, after_packets: bool) -> void:
	bytes += message.size()
	if stamp < _Message.STAMPS and _Message.may_drop(message):
		if from not in _unreliable:
			_unreliable[from] = _Queue.new()
		_unreliable[from].push([stamp, message])
	else:
		add(message_due.emit.bind(message, from), after_packets, from, stamp)


# The action follows all that `from` has sent before `stamp`.
func add(action: Callable, after_packets := true, from := 0, stamp := _Message.STAMPS) -> void:
	var step := _Step.new()
	step.action = action
	step.after_packets = after_packets
	step.from = from
	step.stamp = stamp
	_steps.append(step)


# `has_packets()` says whether the engine has any that it has yet to handle.
func run(has_packets: Callable) -> void:
	if _steps.is_empty() and _unreliable.is_empty():
		return
	while _done < _steps.size():
		var step := _steps[_done]
		_deliver_unreliable(step.from, step.stamp)
		if step.after_packets and has_packets.call():
			break
		_done += 1
		step.action.call()
	_steps = _steps.slice(_done)
	_done = 0
	if _steps.is_empty():
		bytes = 0
		for from: int in _unreliable.keys():
			_deliver_unreliable(from, _Message.STAMPS)


# Also stops a run.
func clear() -> void:
	_steps = []
	_unreliable = {}


func _deliver_unreliable(from: int, before_stamp: int) -> void:
	if from not in _unreliable:
		return
	var packets := _unreliable[from]
	while packets.size() > 0 and _Message.is_before(packets.first()[0], before_stamp):
		message_due.emit(packets.pop()[1], from)
	if packets.size() == 0:
		_unreliable.erase(from)
