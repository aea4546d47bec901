extends RefCounted
# Marks a tick's frames, so that the relay gathers them with the other players'. Only the bytes that
# are about to leave are marked, so a frame that is kept, and goes later or again, stays plain.

const _Wire := preload("wire.gd")

const MARK := 128


# Marks the game's messages in `frames`, in place, from the byte `start` on.
static func mark(frames: PackedByteArray, start := 0) -> void:
	var places: Array[int] = []
	var at := start
	while at < frames.size():
		match frames[at]:
			_Wire.Kind.UNRELIABLE, _Wire.Kind.STATE, _Wire.Kind.DELETE:
				places.append(at)
			_Wire.Kind.EVENT when frames.decode_u16(at + 2) < _Wire.FIRST_MATCH_CHANNEL:
				places.append(at)
			_Wire.Kind.CONTROL:
				# A request does not wait, and it comes behind repeats of older State.
				places.clear()
		at += _Wire.HEADER_BYTES + frames.decode_u32(at + 8)
	for place: int in places:
		frames[place + 1] |= MARK
