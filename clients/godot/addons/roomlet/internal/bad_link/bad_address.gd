extends "../address.gd"
# A relay's address whose links and carriers are all made worse. Nothing above it can tell.

const _BadCarrier := preload("bad_carrier.gd")
const _BadLink := preload("bad_link.gd")
const _Conditions := preload("conditions.gd")

var _conditions: _Conditions


func _init(typed: String, trusted: TLSOptions, conditions: _Conditions) -> void:
	super(typed, trusted)
	_conditions = conditions


func dial() -> _Link:
	return _BadLink.new(_conditions, _dial_real)


func open_carrier(link: _Link, offer: Dictionary) -> _Carrier:
	return _BadCarrier.new(_conditions, super(link, offer), (link as _BadLink).send_due)


func _dial_real() -> _Link:
	return super.dial()
