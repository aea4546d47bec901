extends RefCounted
# An address as people type it, and the kind of connection that it calls for.

const _BrowserLink := preload("browser_link.gd")
const _BrowserSession := preload("browser_session.gd")
const _Carrier := preload("carrier.gd")
const _EncryptedCarrier := preload("encrypted_carrier.gd")
const _Link := preload("link.gd")
const _Stream := preload("stream.gd")
const _TcpLink := preload("tcp_link.gd")
const _UdpCarrier := preload("udp_carrier.gd")
const _WebSocketLink := preload("websocket_link.gd")
const _WebTransportCarrier := preload("webtransport_carrier.gd")

const DEFAULT_PORT := 6754
const RELAY_SCHEMES: Array[String] = ["", "tcp", "ws", "wss"]
const HUB_SCHEMES: Array[String] = ["http", "https"]
const SECURE_SCHEMES: Array[String] = ["wss", "https"]
const PORTS := {"tcp": DEFAULT_PORT, "ws": 80, "wss": 443, "http": 80, "https": 443}
# An IPv6 address needs its brackets only before a port.
const PATTERN := (
	r"^(?:(?<scheme>[a-zA-Z]+)://)?"
	+ r"(?:(?<name>[\w.-]+)|\[(?<ip>[0-9a-fA-F:.]+)\]|(?<bare>[0-9a-fA-F:.]++))"
	+ r"(?::(?<port>\d{1,5}))?(?<path>[/?][^#\x00-\x1f]*)?(?:#.*)?$"
)
# Browsers let an https page reach these without TLS.
const LOOPBACK := r"^(?:(?:.+\.)?localhost\.?|127(?:\.\d+){3}|\[[0:]+1\])$"

var error: RoomletError
# An IPv6 address is in brackets.
var host: String
var port: int
var path: String
# Null for a scheme without TLS.
var tls: TLSOptions
var _scheme: String


func _init(typed: String, trusted: TLSOptions = null, schemes := RELAY_SCHEMES) -> void:
	var parts := RegEx.create_from_string(PATTERN).search(typed.strip_edges().replace(" ", ""))
	if parts and parts.get_string("scheme").to_lower() in schemes:
		_read(parts)
	if _scheme in SECURE_SCHEMES:
		tls = trusted if trusted else TLSOptions.client()
	var fault := ""
	if host.is_empty() or port < 1 or port > 65535:
		fault = "is not an address like localhost:6754 or wss://example.com."
		if schemes == HUB_SCHEMES:
			fault = "is not an address like http://localhost:6755 or https://example.com."
	elif OS.has_feature("web"):
		fault = _fault_in_browser()
	if fault:
		error = RoomletError.new("bad_address", '"%s" %s' % [typed, fault])


func _to_string() -> String:
	return "%s://%s:%d%s" % [_scheme, host, port, path]


static func is_hub(typed: String) -> bool:
	var text := typed.strip_edges().replace(" ", "").to_lower()
	return "://" in text and text.get_slice("://", 0) in HUB_SCHEMES


# The kind of path for datagrams that suits it, as a hello names it, or empty for none. Plain UDP
# would go around a WebSocket's proxy and its encryption.
func path_kind() -> String:
	if OS.has_feature("web"):
		return "webTransport" if _BrowserSession.is_supported() else ""
	return {"tcp": "udp", "wss": "encryptedUdp"}.get(_scheme, "")


# What carries its datagrams, or else its stream, as RoomletClient.stats names it.
func transport(of_datagrams: bool) -> String:
	if of_datagrams:
		return "webtransport" if OS.has_feature("web") else "udp"
	return "tcp" if _scheme == "tcp" else "websocket"


# What a request's Host header says.
func authority() -> String:
	return host if port == PORTS[_scheme] else "%s:%d" % [host, port]


func dial() -> _Link:
	if OS.has_feature("web"):
		return _BrowserLink.new(str(self))
	if _scheme == "tcp":
		return _TcpLink.new(open_stream())
	return _WebSocketLink.new(open_stream(), authority(), path)


# `offer` is what the welcome on `link` says of the path. Behind a proxy, it has the relay's port.
func open_carrier(link: _Link, offer: Dictionary) -> _Carrier:
	var relay_port: int = offer.get("port", port)
	if OS.has_feature("web"):
		return _WebTransportCarrier.new(host, relay_port, offer)
	# Of a name's addresses, the one that answered is the one to send datagrams to.
	if tls:
		return _EncryptedCarrier.new(link.ip(), relay_port, offer)
	return _UdpCarrier.new(link.ip(), relay_port, offer)


func open_stream() -> _Stream:
	return _Stream.new(host.trim_prefix("[").trim_suffix("]"), port, tls)


func _read(parts: RegExMatch) -> void:
	_scheme = parts.get_string("scheme").to_lower()
	port = PORTS.get(_scheme, DEFAULT_PORT)
	if _scheme.is_empty():
		_scheme = "ws" if OS.has_feature("web") else "tcp"
	host = parts.get_string("name").to_lower()
	var ip := (parts.get_string("ip") + parts.get_string("bare")).to_lower()
	if ip.is_valid_ip_address():
		host = "[%s]" % ip
	if parts.get_string("port"):
		port = parts.get_string("port").to_int()
	if _scheme != "tcp":
		path = "/" + parts.get_string("path").trim_prefix("/")


# To Godot, a connection that the browser has forbidden looks like one that is still being made.
func _fault_in_browser() -> String:
	if _scheme == "tcp":
		return "is TCP, and a web export needs a ws:// or wss:// address."
	var origin: String = JavaScriptBridge.get_interface("location").get("origin")
	if tls or not origin.begins_with("https:") or RegEx.create_from_string(LOOPBACK).search(host):
		return ""
	var cure := ["hub", "https"] if _scheme == "http" else ["relay", "wss"]
	return (
		"has no TLS, so a browser forbids it on an https page. "
		+ "Start the %s with --tls, and use its %s:// address." % cure
	)
