extends Reference
# Turns a host and a port into a connected socket, without waiting for either step.

const Failure := preload("failure.gd")

# Set by `poll` if there will be no socket.
var failure: Failure
var has_address := false

var _host: String
var _port: int
# Godot gives one address for each lookup, so each family gets a lookup of its own.
var _families := [IP.TYPE_IPV4, IP.TYPE_IPV6]
var _lookup: int = IP.RESOLVER_INVALID_ID
var _socket: StreamPeerTCP


func _init(host: String, port: int) -> void:
	_host = host
	_port = port
	# Godot would keep the low 16 bits, and dial some other port.
	if port < 1 or port > 65535:
		failure = Failure.new("unreachable", "Ports go from 1 to 65535; %d is not one." % port)


func _notification(what: int) -> void:
	# The engine has few slots for lookups, and frees none by itself.
	if what == NOTIFICATION_PREDELETE and _lookup != IP.RESOLVER_INVALID_ID:
		IP.erase_resolve_item(_lookup)


# Returns the socket once it is connected, and null until then.
func poll() -> StreamPeerTCP:
	if failure:
		return null
	if _socket:
		var status := _socket.get_status()
		if status == StreamPeerTCP.STATUS_CONNECTED:
			_socket.set_no_delay(true)
			return _socket
		if status != StreamPeerTCP.STATUS_CONNECTING:
			_socket = null
	elif _lookup != IP.RESOLVER_INVALID_ID:
		_poll_lookup()
	elif _families.empty():
		_give_up()
	elif _host.is_valid_ip_address():
		_families.clear()
		_dial(_host)
	else:
		# The cache never expires, and the relay may have moved.
		IP.clear_cache(_host)
		_lookup = IP.resolve_hostname_queue_item(_host, _families.pop_front())
	return null


func _poll_lookup() -> void:
	var status := IP.get_resolve_item_status(_lookup)
	if status == IP.RESOLVER_STATUS_WAITING:
		return
	if status == IP.RESOLVER_STATUS_DONE:
		_dial(IP.get_resolve_item_address(_lookup))
	IP.erase_resolve_item(_lookup)
	_lookup = IP.RESOLVER_INVALID_ID


func _dial(address: String) -> void:
	has_address = true
	_socket = StreamPeerTCP.new()
	if _socket.connect_to_host(address, _port) != OK:
		_socket = null


func _give_up() -> void:
	if has_address:
		var sentence := "Port %d of %s refused the connection or cannot be reached."
		failure = Failure.new("unreachable", sentence % [_port, _host])
	else:
		failure = Failure.new("cannot_resolve", 'No address was found for "%s".' % _host)
