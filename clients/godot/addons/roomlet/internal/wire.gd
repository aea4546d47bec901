extends RefCounted
# Frames of the native protocol.

enum Kind { SESSION = 1, CONTROL, EVENT, UNRELIABLE, STATE, DELETE, ACK, PING, PONG }
enum To { OTHERS, ALL, PLAYER, EXCEPT, TEAM, NEAR }

const _Json := preload("json.gd")

const HEADER_BYTES := 12
const HOST := 1
const NOT_STATE := -1
# The bits of a State frame's mode.
const OF_ROOM := 1
const PLACED := 2
# The modes of private State, which is for the player or the team in `peer`.
const FOR_PLAYER := 4
const FOR_TEAM := 8
const POSITION_BYTES := 8
const U32 := 0xFFFFFFFF
# From here up, channels and State keys belong to the addon's own classes.
const FIRST_RESERVED := 0xF000
const LAST_RESERVED := 0xFFFF
# From here up, channels are for a match's requests, answers and result.
const FIRST_MATCH_CHANNEL := 0xF800


static func encode(
	kind: int, mode: int, channel: int, peer: int, body := PackedByteArray()
) -> PackedByteArray:
	var frame := PackedByteArray()
	frame.resize(HEADER_BYTES)
	frame[0] = kind
	frame[1] = mode
	frame.encode_u16(2, channel)
	frame.encode_u32(4, peer)
	frame.encode_u32(8, body.size())
	frame.append_array(body)
	return frame


static func session(message: Dictionary) -> PackedByteArray:
	return encode(Kind.SESSION, 0, 0, 0, _Json.encode(message))


# `position` is a Vector2 or null.
static func state(
	mode: int, key: int, value: PackedByteArray, position: Variant
) -> PackedByteArray:
	if position == null:
		return encode(Kind.STATE, mode, key, 0, value)
	var place := PackedFloat32Array([position.x, position.y]).to_byte_array()
	return encode(Kind.STATE, mode | PLACED, key, 0, place + value)


# Tells the keys of a player's State from those of the room's, placed or not.
static func state_id(mode: int, key: int) -> int:
	return (mode & OF_ROOM) << 16 | key


# The state_id of a private key, which is above every other.
static func private_id(mode: int, peer: int, key: int) -> int:
	return (peer << 4 | mode) << 16 | key


static func state_id_of(frame: PackedByteArray) -> int:
	if frame[0] != Kind.STATE and frame[0] != Kind.DELETE:
		return NOT_STATE
	if frame[1] >= FOR_PLAYER:
		return private_id(frame[1], frame.decode_u32(4), frame.decode_u16(2))
	return state_id(frame[1], frame.decode_u16(2))


static func error_from(json: Dictionary) -> RoomletError:
	var field := str(json.get("field", ""))
	var message := str(json.get("message", ""))
	if field and message.ends_with(field + "."):
		message = "%s%s." % [message.trim_suffix(field + "."), field.to_snake_case()]
	var error := RoomletError.new(str(json.get("code", "")), message, field.to_snake_case())
	error._room = str(json.get("room", ""))
	return error
