extends Reference
# Reassembly over a real socket. Each piece is echoed and read before the next, so none are glued.

const Link = preload("../addons/roomlet_classic/link.gd")

const BODY_SIZES = [37, 0, 88, 36, 300]
const KINDS = [2, 3, 6, 5, 6]


func any_split(echo_port):
	var socket = StreamPeerTCP.new()
	socket.connect_to_host("127.0.0.1", echo_port)
	while socket.get_status() == StreamPeerTCP.STATUS_CONNECTING:
		OS.delay_usec(100)
	socket.set_no_delay(true)

	var stream = PoolByteArray()
	var expected = []
	for i in KINDS.size():
		var body = PoolByteArray(range(i, i + BODY_SIZES[i]))
		var size = 8 + body.size()
		stream += PoolByteArray([KINDS[i], 0, 0, 0, size & 0xFF, size >> 8, 0xAA, 0xBB]) + body
		expected.append([KINDS[i], body])

	var link = Link.new(socket)
	for piece in range(1, stream.size() + 1):
		var frames = []
		for start in range(0, stream.size(), piece):
			var bytes = stream.subarray(start, min(start + piece, stream.size()) - 1)
			socket.put_data(bytes)
			while socket.get_available_bytes() < bytes.size():
				OS.delay_usec(10)
			frames += link.read()
		if var2str(frames) != var2str(expected):
			return "in pieces of %d: %s" % [piece, frames]
	return "ok"
