name: reviewed
description: A lab in which a finding needs a sample size, and a review before it is settled.
