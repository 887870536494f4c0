namespace Sums

/-- `f 0 + … + f (n - 1)`. -/
def total (f : Nat → Nat) : Nat → Nat
  | 0 => 0
  | n + 1 => total f n + f n

theorem gauss (n : Nat) : 2 * total id (n + 1) = n * (n + 1) := by
  induction n with
  | zero => rfl
  | succ n ih => rw [total]; grind

theorem odds (n : Nat) : total (fun k => 2 * k + 1) n = n * n := by
  induction n with
  | zero => rfl
  | succ n ih => rw [total]; grind

/-- The blueprint admits that this proof is still to be written. -/
theorem squares (n : Nat) : 6 * total (· ^ 2) (n + 1) = n * (n + 1) * (2 * n + 1) := by
  sorry

theorem six_dvd (n : Nat) : 6 ∣ n * (n + 1) * (2 * n + 1) :=
  ⟨_, (squares n).symm⟩

end Sums
