package engine

// Estimate is what a query is expected to be billed, in bytes.
type Estimate struct {
	Bytes int64
	// Cap is the most that the connection lets one query be billed.
	Cap int64
	// LowerBound is set when the engine cannot foresee the bill, which may then reach Cap.
	LowerBound bool
}

// Allowance is a budget's permission to run one query.
type Allowance struct {
	// Cap is the most that the engine may let it be billed.
	Cap int64
	// Held is what the budget has set aside for it.
	Held int64
	// Settle must be called once: with the bytes billed, or with Held if they are not known.
	Settle func(billed int64)
}
