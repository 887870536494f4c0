import Sums.Basic
import Sums.Cubes
