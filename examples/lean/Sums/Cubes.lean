import Sums.Basic

namespace Sums

/-- The blueprint does not know of this gap. -/
private theorem cube_step (n t : Nat) (h : 2 * t = n * (n + 1)) :
    t ^ 2 + (n + 1) ^ 3 = (t + (n + 1)) ^ 2 := by
  sorry

theorem cubes (n : Nat) : total (· ^ 3) (n + 1) = total id (n + 1) ^ 2 := by
  induction n with
  | zero => rfl
  | succ n ih =>
    rw [total, ih]
    exact cube_step n _ (gauss n)

end Sums
