extends RefCounted
# What is on its way in one direction of a bad link.

const _Conditions := preload("conditions.gd")

var _conditions: _Conditions
# In the order in which they arrive, and the time of each.
var _pieces: Array[PackedByteArray] = []
var _due_ms: Array[float] = []


func _init(conditions: _Conditions) -> void:
	_conditions = conditions


func is_empty() -> bool:
	return _pieces.is_empty()


# A stream loses nothing and keeps its order, so a lost piece comes late, and holds up the rest.
func add_to_stream(piece: PackedByteArray) -> void:
	var due_ms := _Conditions.now_ms() + _conditions.draw_delay_ms()
	if _conditions.draw_loss():
		due_ms += _conditions.retransmit_ms()
	_insert(piece, due_ms if is_empty() else maxf(due_ms, _due_ms[-1]))


func add_datagram(datagram: PackedByteArray) -> void:
	if not _conditions.draw_loss():
		_insert(datagram, _Conditions.now_ms() + _conditions.draw_delay_ms())


# Removes and returns what has arrived by `time_ms`.
func take(time_ms := _Conditions.now_ms()) -> Array[PackedByteArray]:
	var count := _due_ms.bsearch(time_ms, false)
	var arrived := _pieces.slice(0, count)
	_pieces = _pieces.slice(count)
	_due_ms = _due_ms.slice(count)
	return arrived


func _insert(piece: PackedByteArray, due_ms: float) -> void:
	var at := _due_ms.bsearch(due_ms, false)
	_pieces.insert(at, piece)
	_due_ms.insert(at, due_ms)
