import './styles/index.css';
import { QueryClientProvider } from '@tanstack/react-query';
import { StrictMode } from 'react';
import { createRoot } from 'react-dom/client';
import { Router } from 'wouter';
import { queryClient } from './api/queries';
import { App } from './app/app';
import { applyTheme, savedTheme } from './app/theme';
import { ignoreDoubleEnter } from './ui/once';
import { guardBrowserNavigation, navigateIfAllowed } from './ui/unsaved';

applyTheme(savedTheme());
guardBrowserNavigation();
ignoreDoubleEnter();
createRoot(document.getElementById('root') as HTMLElement).render(
  <StrictMode>
    <QueryClientProvider client={queryClient}>
      <Router aroundNav={navigateIfAllowed}>
        <App />
      </Router>
    </QueryClientProvider>
  </StrictMode>,
);
