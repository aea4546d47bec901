extends RefCounted
# Whether one transform can be turned into another. No turn leads to a mirror image, and mirroring
# two axes equals a half turn, which has no direction.

# The cosine of about 155 degrees, which leaves room for a node that turns while it is flipped.
const REVERSED := -0.9
# Three unit axes that span less volume than this lie in a plane.
const FLAT := 0.00001


static func is_possible_2d(from: Transform2D, to: Transform2D) -> bool:
	return (
		from.determinant() * to.determinant() > 0
		and from.x.normalized().dot(to.x.normalized()) >= REVERSED
		and from.y.normalized().dot(to.y.normalized()) >= REVERSED
	)


static func is_possible_3d(from: Basis, to: Basis) -> bool:
	var volumes := from.determinant() * to.determinant()
	# If both have the same handedness, each part is the product of two axes' lengths.
	var lengths := from.get_scale() * to.get_scale()
	# A node that is scaled to nothing, or beyond all numbers, has no rotation to interpolate.
	return (
		volumes > 0
		and volumes < INF
		and volumes >= FLAT * lengths.x * lengths.y * lengths.z
		and from.x.dot(to.x) >= REVERSED * lengths.x
		and from.y.dot(to.y) >= REVERSED * lengths.y
		and from.z.dot(to.z) >= REVERSED * lengths.z
	)
