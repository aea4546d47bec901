extends Reference
# Playback on virtual time. Each case returns "ok", or what it saw instead.

const Playback = preload("../addons/roomlet_classic/playback.gd")

const FRAME_S = 1.0 / 60
const DELAY_S = 0.1

var playback = Playback.new()


func at(x):
	return Transform(Basis(), Vector3(x, 0, 0))


# A player moves one unit a frame; `arrivals` says, in a cycle, how many states each frame brings.
func positions(arrivals, frames):
	var shown = []
	var sent = 0
	for frame in frames:
		for _i in arrivals[frame % arrivals.size()]:
			playback.push(at(sent), DELAY_S)
			sent += 1
		playback.advance(FRAME_S)
		shown.append(playback.current().origin.x)
	return shown


func steady_within(shown, tolerance):
	for frame in range(60, shown.size()):
		var step = shown[frame] - shown[frame - 1]
		var lag = frame - shown[frame]
		if abs(step - 1) > tolerance or lag < -0.01 or lag > 7:
			return "frame %d: step %f, lag %f" % [frame, step, lag]
	return "ok"


func bursts():
	return steady_within(positions([5, 0, 0, 0, 0], 200), 0.01)


func jitter():
	return steady_within(positions([1, 0, 2, 1, 1, 0, 0, 3, 2, 0, 1], 200), 0.3)


func silence():
	var shown = positions([1], 31) + positions([0], 7)
	if shown[30] >= 29 or shown.max() != 30 or playback.advance(5.0):
		return "did not come to rest at 30: %s" % [shown]
	playback.push(at(36), DELAY_S)
	playback.advance(FRAME_S)
	var x = playback.current().origin.x
	return "ok" if abs(x - 31) < 0.01 else "set off to %f" % x


func rotation():
	playback.push(Transform(), DELAY_S)
	playback.push(Transform(Basis(Vector3.UP, 2.0), Vector3(4, 0, 0)), DELAY_S)
	playback.advance(DELAY_S / 4)
	var expected = Transform(Basis(Vector3.UP, 0.5), Vector3(1, 0, 0))
	return "ok" if playback.current().is_equal_approx(expected) else playback.current()


func flood():
	for x in 10000:
		playback.push(at(x), DELAY_S)
	var kept = playback.get("_states").size()
	playback.advance(DELAY_S)
	return "ok" if kept == Playback.MAX_STATES and playback.current() == at(9999) else kept


# The engine's own errors fail this one too.
func odd_bases():
	seed(1)
	var numbers = [0, 0, 0, 1, 1, -1, 0.05, 1e-25, 1e-3, 1e5, 1e25]
	for _i in 20000:
		var axes = []
		for _axis in 3:
			numbers.shuffle()
			axes.append(Vector3(numbers[0], numbers[1], numbers[2]))
		playback.push(Transform(axes[0], axes[1], axes[2], Vector3.ONE), DELAY_S)
		playback.advance(DELAY_S / 2)
		var shown = playback.current()
		if is_nan((shown.basis.x + shown.basis.y + shown.basis.z).dot(Vector3.ONE)):
			return shown
		playback.advance(DELAY_S)
	return "ok"
