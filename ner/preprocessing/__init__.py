"""The assignment's steps from sentences to arrays: ids, windows, padding, masks and minibatches."""
