"""Response curves, surfaces and costs, with their posteriors. Arrays in, arrays out."""
