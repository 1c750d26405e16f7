// The rewards of PAPG for one row: shared by the reward explorer and the gradient-noise figure.
import { clamp, logit, sum } from "./draw.js";

/** The reward is linear in the actions, so probabilities in place of actions give its expectation. */
export function rowRewards({ critic, observed, w, unknown_rate }) {
  const q = critic.length;
  const annotated = sum(observed);
  const r = critic.map((v) => clamp(logit(v), -1, 1));
  const mask = observed.map((s) => (s ? 1 : unknown_rate));
  const terms = (actions) => actions.map((a, j) => (mask[j] * (2 * a - 1) * r[j]) / q);
  const local = (actions) => sum(terms(actions));
  const recall = (actions) => (annotated ? sum(actions.map((a, j) => a * observed[j])) / annotated : 0);
  const total = (actions) => local(actions) + w * recall(actions);
  const criticGain = r.map((value, j) => (2 * mask[j] * value) / q);
  const recallGain = observed.map((s) => (s ? w / annotated : 0));
  const gain = criticGain.map((value, j) => value + recallGain[j]);
  return { r, mask, terms, local, recall, total, criticGain, recallGain, gain };
}
