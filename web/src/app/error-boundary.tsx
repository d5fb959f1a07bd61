import { Component, type ReactNode } from 'react';
import { ErrorState } from '../ui/states';

/** Keeps the navigation alive when a page fails, as one does when its code is gone after an upgrade. */
export class ErrorBoundary extends Component<{ children: ReactNode }, { error?: Error }> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error): { error: Error } {
    return { error };
  }

  override render(): ReactNode {
    const { error } = this.state;
    return error ? <ErrorState error={error} retry={() => location.reload()} /> : this.props.children;
  }
}
