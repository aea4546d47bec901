extends RefCounted
# A TCP connection, with or without TLS. Outside a browser, every link and hub call runs on one.

const _Dialer := preload("dialer.gd")

# So that a fast sender cannot hold up a frame. With TLS, a read is one record of up to 16 KiB.
const MAX_READS := 512

# Why it ended, or empty while it lasts.
var failure := ""
# What carries the plain bytes, or null until it is open.
var peer: StreamPeer
# The address that answered.
var ip: String
var _host: String
var _tls_options: TLSOptions
var _dialer: _Dialer
var _socket: StreamPeerTCP
var _tls: StreamPeerTLS
var _arrived := PackedByteArray()


# With null for `tls_options`, there is no TLS.
func _init(host: String, port: int, tls_options: TLSOptions) -> void:
	_host = host
	_tls_options = tls_options
	_dialer = _Dialer.new(host, port)


# Drives the opening, and returns whether that is done.
func open() -> bool:
	if _dialer and not failure:
		_dial()
	if _tls and not peer and not failure:
		_shake_hands()
	return peer != null


# Returns what has arrived, which is whole even if `failure` has just been set.
func read() -> PackedByteArray:
	if open():
		_take_in()
	var bytes := _arrived
	_arrived = PackedByteArray()
	return bytes


# Returns how many of the bytes it took. TLS must next be offered just the rest, with none added.
func send(bytes: PackedByteArray) -> int:
	if peer:
		_take_in()
	if not peer or failure:
		return 0
	var result := peer.put_partial_data(bytes)
	if result[0] != OK:
		failure = "the connection was closed"
		return 0
	return result[1]


func _dial() -> void:
	_socket = _dialer.poll()
	failure = _dialer.failure
	if not _socket:
		return
	_dialer = null
	ip = _socket.get_connected_host()
	if _tls_options:
		_tls = StreamPeerTLS.new()
		# A certificate has no dot at the end of its names.
		_tls.connect_to_stream(_socket, _host.trim_suffix("."), _tls_options)
	else:
		peer = _socket


func _shake_hands() -> void:
	if _tls.get_status() == StreamPeerTLS.STATUS_HANDSHAKING:
		_tls.poll()
	if _tls.get_status() == StreamPeerTLS.STATUS_CONNECTED:
		peer = _tls
	elif _tls.get_status() != StreamPeerTLS.STATUS_HANDSHAKING:
		failure = "TLS failed"


# Godot discards what is unread as soon as a poll, a write or too long a read meets the end of the
# connection. So this comes before each of those, and asks for no more than is there.
func _take_in() -> void:
	for _read: int in MAX_READS:
		if failure:
			return
		if _socket.get_available_bytes() <= 0:
			_socket.poll()
			if _socket.get_status() != StreamPeerTCP.STATUS_CONNECTED:
				failure = "the connection was closed"
			return
		if _tls:
			_tls.poll()
		if _tls and _tls.get_status() != StreamPeerTLS.STATUS_CONNECTED:
			failure = "the connection was closed"
			return
		# With TLS, a read of no bytes ends the connection if a record has just arrived.
		var count := peer.get_available_bytes()
		if count > 0:
			_arrived.append_array(peer.get_partial_data(count)[1])
		if not _tls:
			return
