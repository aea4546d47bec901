import assert from "node:assert/strict";
import { test } from "node:test";
import { Smoother } from "../src/index.js";

function smoother(options, ...points) {
  const made = new Smoother(options);
  for (const [time, ...position] of points) made.push(time, position);
  return made;
}

test("it draws between positions, in the past, and never beyond them", () => {
  assert.equal(new Smoother().sample(0), null);
  const path = smoother({ delayMs: 100 }, [1000, 0, 0], [1100, 10, -20]);
  assert.deepEqual(path.sample(1000), [0, 0]);
  assert.deepEqual(path.sample(1150), [5, -10]);
  assert.deepEqual(path.sample(9000), [10, -20]);
});

test("it snaps on a jump", () => {
  const path = smoother({ delayMs: 100, snapDistance: 49 }, [0, 0, 0], [100, 30, 40]);
  assert.deepEqual(path.sample(199), [0, 0]);
  assert.deepEqual(path.sample(200), [30, 40]);
});

test("a move after a rest starts from where it rested", () => {
  const path = smoother({ delayMs: 100 }, [0, 0], [5000, 10]);
  assert.deepEqual(path.sample(5000), [0]);
  assert.deepEqual(path.sample(5050), [5]);
});

test("it ignores positions that are late or not numbers", () => {
  const path = smoother({ delayMs: 0 }, [100, 1], [50, 2], [200, NaN], [NaN, 3]);
  assert.deepEqual(path.sample(300), [1]);
});

test("it shares no array with its caller", () => {
  const [path, position] = [new Smoother(), [1]];
  path.push(0, position);
  position[0] = path.sample(0)[0] = 2;
  assert.deepEqual(path.sample(0), [1]);
});
