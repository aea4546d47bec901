extends RefCounted
# Emits a room's ticks, each in the frame that is nearest to its moment, for as long as it is kept.

const _Life := preload("life.gd")
const _TickSchedule := preload("tick_schedule.gd")
const _Wire := preload("wire.gd")

var _room: RoomletRoom
var _schedule: _TickSchedule


func _init(room: RoomletRoom, phase_us: int) -> void:
	_room = room
	_schedule = _TickSchedule.new(room.tick_rate, phase_us, room.me == _Wire.HOST)
	# This comes after the engine's poll, so a server has had the RPCs that were sent for the tick.
	if _Life.tree():
		_Life.tree().process_frame.connect(_on_frame)


func _on_frame() -> void:
	var session := _room._seat.session
	if _schedule.advance(session.clock.now_ms(), session.clock.one_way_ms()) and _room.active:
		_Life.keep(self)
		# A dedicated host sends after the tick, when the relay has nothing left to wait for.
		session.send_tick(_room.me != _Wire.HOST, _room.tick.emit.bind(_schedule.number))
