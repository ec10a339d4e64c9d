/// The routes that take reports, and the relay that passes on one which this replica cannot store.
