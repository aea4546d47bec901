extends Reference
# Players' names, which are plain bytes on the wire.

const Wire := preload("wire.gd")

const MAX_BYTES := 32
# The least code point that needs one, two or three bytes after its first.
const LEAST_CODES := [0x80, 0x800, 0x10000]


# Cuts where the relay would, but never inside a character.
static func encode(text: String) -> PoolByteArray:
	var bytes := text.to_utf8()
	var end := _length(bytes)
	while end > 0 and end < bytes.size() and _is_continuation(bytes[end]):
		end -= 1
	return Wire.slice(bytes, 0, end)


# The original game sends the low byte of each character, so what is not UTF-8 is read as Latin-1.
# Godot's own decoder would print an error for it and return nothing.
static func decode(bytes: PoolByteArray) -> String:
	var kept := Wire.slice(bytes, 0, _length(bytes))
	if _is_utf8(kept):
		return kept.get_string_from_utf8()
	var latin1 := ""
	for byte in kept:
		latin1 += char(byte)
	return latin1


static func _is_utf8(bytes: PoolByteArray) -> bool:
	var at := 0
	while at < bytes.size():
		var first := bytes[at]
		at += 1
		if first < 0x80:
			continue
		var more := 1 + int(first >= 0xE0) + int(first >= 0xF0)
		if first < 0xC0 or first > 0xF4 or at + more > bytes.size():
			return false
		var code := first & (0x3F >> more)
		for _i in more:
			if not _is_continuation(bytes[at]):
				return false
			code = (code << 6) | (bytes[at] & 0x3F)
			at += 1
		if code < LEAST_CODES[more - 1] or code > 0x10FFFF or (code >= 0xD800 and code < 0xE000):
			return false
	return true


static func _is_continuation(byte: int) -> bool:
	return (byte & 0xC0) == 0x80


static func _length(bytes: PoolByteArray) -> int:
	var end := 0
	while end < bytes.size() and end < MAX_BYTES and not bytes[end] in [0, Wire.SEPARATOR]:
		end += 1
	return end
