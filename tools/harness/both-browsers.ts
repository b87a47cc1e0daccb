/** The system's Chromium and Firefox behind one interface. Playwright drives only a Firefox of its own making. */
import { type Browser, launch } from 'puppeteer-core';
import { CHROMIUM } from './browser';

/** With no name lookups and no proxy, only a numeric address can be reached, and the pages use only loopback. */
const FIREFOX_OFFLINE = {
  'network.dns.disabled': true,
  'network.trr.mode': 5,
  'network.proxy.type': 0,
  'network.captive-portal-service.enabled': false,
  'network.connectivity-service.enabled': false,
  'services.settings.server': 'data:,#remote-settings-dummy/v1',
  'app.update.disabledForTesting': true,
  'app.normandy.enabled': false,
  'extensions.update.enabled': false,
  'extensions.systemAddon.update.enabled': false,
  'browser.region.network.url': '',
  'dom.push.connection.enabled': false,
  'toolkit.telemetry.enabled': false,
  'datareporting.policy.dataSubmissionEnabled': false,
  'datareporting.healthreport.uploadEnabled': false,
};

const CHROMIUM_OFFLINE = [
  '--disable-component-update',
  '--no-proxy-server',
  '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
];

/** A loaded machine can take this long to start one. */
const timeout = 150_000;

export const BROWSERS: Readonly<Record<string, () => Promise<Browser>>> = {
  Chromium: () => launch({ executablePath: CHROMIUM, args: ['--no-sandbox', ...CHROMIUM_OFFLINE], timeout }),
  Firefox: () =>
    launch({
      browser: 'firefox',
      executablePath: process.env['FIREFOX'] ?? '/usr/bin/firefox-esr',
      // Files get origins of their own, as in any user's Firefox.
      extraPrefsFirefox: { ...FIREFOX_OFFLINE, 'security.fileuri.strict_origin_policy': true },
      timeout,
    }),
};
