extends RefCounted
# A frame that has arrived.

const _Wire := preload("wire.gd")

var kind: int
var mode: int
var channel: int
var peer: int
var body: PackedByteArray
var json: Dictionary
# That of the JSON body, or empty.
var type: String
# A Vector2 for placed State, whose body is then the value alone.
var position: Variant
# Not null for a bundle, which stands for a run of one owner's reserved State: its values by key.
# A bundle has the key and body of its first frame, and the position of its last.
var bundled: Variant


func is_state() -> bool:
	return kind == _Wire.Kind.STATE or kind == _Wire.Kind.DELETE


func is_of_room() -> bool:
	return is_state() and mode & _Wire.OF_ROOM != 0


func is_private() -> bool:
	return is_state() and mode >= _Wire.FOR_PLAYER


# The frames that this one stands for.
func unbundle() -> Array:
	if bundled == null:
		return [self]
	var frames := []
	for key: int in bundled:
		var frame: RefCounted = get_script().new()
		frame.kind = kind
		frame.mode = mode
		frame.channel = key
		frame.peer = peer
		frame.body = bundled[key]
		frame.position = position
		frames.append(frame)
	return frames
