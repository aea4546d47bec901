extends RefCounted
# What the RoomletTransforms that find their room in the same place have in common. The first of
# them to run in a frame looks it up for the rest.

# The room or its host is another, or the room has ended.
signal changed

# The frame in which `now_ms` was read from the room's clock.
var frame := -1
var now_ms := 0.0
# The id in the room of peer 1.
var host := 0
# An id does not keep the room alive, as a reference would.
var _room_id := 0


# `room` is null if there is none to play in.
func note(room: RoomletRoom, its_host: int) -> void:
	frame = Engine.get_process_frames()
	now_ms = room._seat.session.clock.now_ms() if room else 0.0
	var room_id := room.get_instance_id() if room else 0
	if room_id != _room_id or its_host != host:
		_room_id = room_id
		host = its_host
		changed.emit()
