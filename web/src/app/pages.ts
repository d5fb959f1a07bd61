// Every page: its address, its place in the navigation, and who is offered it.
import {
  ArrowLeftRight,
  Ban,
  Bell,
  BookOpen,
  Building2,
  CirclePlay,
  Cpu,
  Film,
  History,
  KeyRound,
  LayoutDashboard,
  Lock,
  type LucideIcon,
  MessagesSquare,
  Router,
  ScanSearch,
  ScrollText,
  Siren,
  SlidersHorizontal,
  Users,
  Vault,
  Workflow,
} from 'lucide-react';
import { type ComponentType, lazy } from 'react';
import type { Access } from '../api/caller';
import { AccountsPage } from '../pages/admin/accounts-page';
import { ApiPage } from '../pages/admin/api-page';
import { AuditPage } from '../pages/admin/audit-page';
import { BlockedIpsPage } from '../pages/admin/blocked-ips-page';
import { UsersPage } from '../pages/admin/users-page';
import { AlarmsPage } from '../pages/devices/alarms-page';
import { ClipsPage } from '../pages/devices/clips-page';
import { DeliveriesPage } from '../pages/devices/deliveries';
import { DevicePage } from '../pages/devices/device-page';
import { DevicesPage } from '../pages/devices/devices-page';
import { MessagesPage } from '../pages/devices/messages-page';
import { TransferPage } from '../pages/devices/transfer-page';
import { TransfersPage } from '../pages/devices/transfers-page';
import { AlertsPage } from '../pages/overview/alerts-page';
import { OverviewPage } from '../pages/overview/overview-page';
import { HistoryPage, PastScanPage } from '../pages/scans/history-page';
import { QuarantinePage } from '../pages/scans/quarantine-page';
import { ScanPage } from '../pages/scans/scan-page';
import { EnginesPage } from '../pages/settings/engines-page';
import { KeysPage } from '../pages/settings/keys-page';
import { ProfilePage } from '../pages/settings/profile-page';
import { ProfilesPage } from '../pages/settings/profiles-page';
import { ResourcesPage } from '../pages/workflows/resources-page';
import { RunsPage } from '../pages/workflows/runs-page';
import { WorkflowsPage } from '../pages/workflows/workflows-page';

// The graph library is a third of the code, so it loads with the pages that draw a graph.
const EditorPage = lazy(async () => ({ default: (await import('../pages/workflows/editor-page')).EditorPage }));
const RunPage = lazy(async () => ({ default: (await import('../pages/workflows/run-page')).RunPage }));

interface PageRoute {
  readonly path: string;
  readonly component: ComponentType<object>;
}

interface ListedPage extends PageRoute {
  readonly label: string;
  readonly icon: LucideIcon;
  readonly access?: Access;
}

export const SECTIONS: readonly { title: string; pages: readonly ListedPage[] }[] = [
  {
    title: '',
    pages: [
      { path: '/', label: 'Overview', icon: LayoutDashboard, component: OverviewPage },
      { path: '/alerts', label: 'Alerts', icon: Bell, access: 'alert:Read', component: AlertsPage },
    ],
  },
  {
    title: 'Scanning',
    pages: [
      { path: '/scan', label: 'Scan', icon: ScanSearch, access: 'scan:Write', component: ScanPage },
      { path: '/history', label: 'History', icon: History, access: 'scan:Read', component: HistoryPage },
      { path: '/quarantine', label: 'Quarantine', icon: Lock, access: 'file:Read', component: QuarantinePage },
      {
        path: '/profiles',
        label: 'Profiles',
        icon: SlidersHorizontal,
        access: 'profile:Read',
        component: ProfilesPage,
      },
      { path: '/engines', label: 'Engines and content', icon: Cpu, access: 'engine:Read', component: EnginesPage },
    ],
  },
  {
    title: 'Fleet',
    pages: [
      { path: '/devices', label: 'Devices', icon: Router, access: 'entity:Read', component: DevicesPage },
      { path: '/alarms', label: 'Alarms', icon: Siren, access: 'alert:Read', component: AlarmsPage },
      {
        path: '/messages',
        label: 'Messages',
        icon: MessagesSquare,
        access: 'entity:ListMessages',
        component: MessagesPage,
      },
      { path: '/transfers', label: 'Transfers', icon: ArrowLeftRight, access: 'file:Read', component: TransfersPage },
      { path: '/clips', label: 'Clips', icon: Film, access: 'file:Read', component: ClipsPage },
    ],
  },
  {
    title: 'Automation',
    pages: [
      { path: '/workflows', label: 'Workflows', icon: Workflow, access: 'workflow:Read', component: WorkflowsPage },
      { path: '/runs', label: 'Runs', icon: CirclePlay, access: 'workflow:Read', component: RunsPage },
      {
        path: '/resources',
        label: 'Vault and resources',
        icon: Vault,
        access: 'workflow:Read',
        component: ResourcesPage,
      },
    ],
  },
  {
    title: 'Administration',
    pages: [
      { path: '/keys', label: 'API keys', icon: KeyRound, access: 'key:Read', component: KeysPage },
      { path: '/users', label: 'Users and roles', icon: Users, access: 'user:Read', component: UsersPage },
      { path: '/accounts', label: 'Accounts and plans', icon: Building2, access: 'operator', component: AccountsPage },
      { path: '/audit', label: 'Audit log', icon: ScrollText, access: 'audit:Read', component: AuditPage },
      { path: '/blocked-ips', label: 'Blocked IPs', icon: Ban, access: 'blockedIp:Read', component: BlockedIpsPage },
      { path: '/reference', label: 'API reference', icon: BookOpen, component: ApiPage },
    ],
  },
];

export const DETAIL_PAGES: readonly PageRoute[] = [
  { path: '/history/:id', component: PastScanPage },
  { path: '/profiles/:id', component: ProfilePage },
  { path: '/devices/:id', component: DevicePage },
  { path: '/messages/:id', component: DeliveriesPage },
  { path: '/transfers/:id', component: TransferPage },
  { path: '/workflows/:id', component: EditorPage },
  { path: '/runs/:id', component: RunPage },
];
