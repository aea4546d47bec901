extends RefCounted
# Shows the stats of all the game's clients together, in the debugger's Monitors tab.

# The totals, which are shown by the second.
const RATES: Dictionary[String, String] = {
	"bytes_sent": "Bytes sent per second",
	"bytes_received": "Bytes received per second",
	"messages_sent": "Messages sent per second",
	"messages_received": "Messages received per second",
	"messages_dropped": "Messages dropped per second",
}
# A monitor shows only numbers, so the path is a count.
const LEVELS: Dictionary[String, String] = {
	"bytes_waiting": "Bytes waiting",
	"rtt": "Round trip (ms)",
	"on_stream": "Clients on TCP or WebSocket",
	"on_datagrams": "Clients on UDP or WebTransport",
}
# The debugger reads all monitors once a second, and they then share one sample.
const SAMPLE_MS := 500

# Each client's `stats`, and what that last returned. A Callable does not keep its client alive.
static var _clients: Dictionary[Callable, Dictionary] = {}
static var _figures: Dictionary[String, float] = {}
static var _sampled_at_ms := 0


# The monitors stay when the clients have gone, and so do their graphs.
static func watch(stats: Callable) -> void:
	if not OS.is_debug_build() or stats in _clients:
		return
	_forget_freed()
	if _clients.is_empty():
		_sampled_at_ms = Time.get_ticks_msec()
	_clients[stats] = stats.call()
	var titles := RATES.merged(LEVELS)
	for key: String in titles:
		var id: String = "roomlet/" + titles[key]
		if not Performance.has_custom_monitor(id):
			Performance.add_custom_monitor(id, _read, [key])


static func _read(key: String) -> float:
	var elapsed_ms := Time.get_ticks_msec() - _sampled_at_ms
	if elapsed_ms >= SAMPLE_MS:
		_sampled_at_ms += elapsed_ms
		_sample(elapsed_ms / 1000.0)
	return _figures.get(key, 0.0)


static func _sample(seconds: float) -> void:
	_forget_freed()
	for key: String in RATES.merged(LEVELS):
		_figures[key] = 0.0
	for stats: Callable in _clients:
		var now: Dictionary = stats.call()
		for key: String in RATES:
			_figures[key] += (now[key] - _clients[stats][key]) / seconds
		_clients[stats] = now
		_figures["bytes_waiting"] += now.bytes_waiting
		if now.path:
			_figures["rtt"] = maxf(_figures["rtt"], now.rtt as float)
			_figures["on_stream" if now.path in ["tcp", "websocket"] else "on_datagrams"] += 1


static func _forget_freed() -> void:
	for stats: Callable in _clients.keys():
		if not stats.is_valid():
			_clients.erase(stats)
