"""What tests share. The benchmarks use some of it too."""
