extends Reference
# The bytes of the classic protocol: frames, ids and Transforms. It holds no state.

enum Kind { ID = 2, ROSTER = 3, JOIN = 4, QUIT = 5, UPDATE = 6, CERT = 7, READY = 8 }

const HEADER_BYTES := 8
const ID_BYTES := 36
const MAX_BODY_BYTES := 4096
const SEPARATOR := 0x40  # "@"
const TRANSFORM_BYTES := 52
# Below this, the difference of two coordinates still fits a 32-bit float.
const MAX_COORDINATE := 1e30


# Towards the relay, the length counts only the body.
static func frame(kind: int, body: PoolByteArray) -> PoolByteArray:
	var size := body.size()
	return PoolByteArray([kind, 0, 0, 0, size & 0xFF, size >> 8, 0, 0]) + body


# The size of the relay's frame that starts at `at`, header included; -1 if no relay would send it.
static func frame_size(bytes: PoolByteArray, at: int) -> int:
	var kind := bytes[at] | bytes[at + 1] << 8 | bytes[at + 2] << 16 | bytes[at + 3] << 24
	var size := bytes[at + 4] | bytes[at + 5] << 8
	var least := HEADER_BYTES if kind == Kind.ROSTER else HEADER_BYTES + ID_BYTES
	if kind < Kind.ID or kind > Kind.UPDATE or size < least or size > HEADER_BYTES + MAX_BODY_BYTES:
		return -1
	return size


# The id that `body` starts with, or "" if it starts with something else.
static func id_of(body: PoolByteArray) -> String:
	var id := slice(body, 0, ID_BYTES).get_string_from_ascii()
	return id if id.length() == ID_BYTES and id.lstrip("0123456789abcdef-").empty() else ""


static func after_id(body: PoolByteArray) -> PoolByteArray:
	return slice(body, ID_BYTES, body.size())


# Each entry has the shape of a JOIN's body.
static func roster_entries(body: PoolByteArray) -> Array:
	var entries := []
	var start := 0
	for at in body.size() + 1:
		if at == body.size() or body[at] == SEPARATOR:
			if at > start:
				entries.append(slice(body, start, at))
			start = at + 1
	return entries


# Whether `bytes2var` may be given these bytes. With the tag checked it can build nothing but a
# Transform; one that is not finite would make the engine print errors on every frame.
static func is_transform(bytes: PoolByteArray) -> bool:
	if bytes.size() != TRANSFORM_BYTES:
		return false
	var reader := StreamPeerBuffer.new()
	reader.data_array = bytes
	if reader.get_u32() != TYPE_TRANSFORM:
		return false
	while reader.get_available_bytes() > 0:
		var number := reader.get_float()
		if is_nan(number) or abs(number) > MAX_COORDINATE:
			return false
	return true


# `subarray` includes its end, and cannot return nothing.
static func slice(bytes: PoolByteArray, start: int, end: int) -> PoolByteArray:
	var stop := end if end < bytes.size() else bytes.size()
	return bytes.subarray(start, stop - 1) if start < stop else PoolByteArray()
